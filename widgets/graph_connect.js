// Joining two tags: by a drag, by two clicks, or by Enter on each.
import { setAttributes, svg } from "./dom.js";

/** Listens on the stage, and returns the line that follows the pointer. */
export function connector(model, stage, tagAt) {
  const band = svg("path", { class: "cnb-band" });
  let source = null;
  let pressed = null;

  function choose(tag) {
    source?.button.removeAttribute("aria-pressed");
    source = tag;
    source?.button.setAttribute("aria-pressed", "true");
    band.removeAttribute("d");
  }

  function reach(tag) {
    if (!source) return choose(tag);
    if (tag && tag.number !== source.number) model.send({ event: "connect", pair: [source.number, tag.number] });
    choose(null);
  }

  const under = (event) => tagAt(document.elementFromPoint(event.clientX, event.clientY));
  const listen = (type, handle) =>
    stage.addEventListener(type, (event) => model.get("editing") && handle(event));

  listen("pointerdown", (event) => {
    pressed = event.button === 0 ? under(event) : null;
    pressed?.button.setPointerCapture(event.pointerId);
  });
  listen("pointermove", (event) => {
    if (pressed && pressed.number !== source?.number && under(event)?.number !== pressed.number) choose(pressed);
    if (!source) return;
    const { left, top } = stage.getBoundingClientRect();
    setAttributes(band, { d: `M${source.box.x} ${source.box.y}L${event.clientX - left} ${event.clientY - top}` });
  });
  listen("pointerup", (event) => {
    if (event.button !== 0) return;
    const tag = under(event);
    if (pressed && tag?.number !== pressed.number) choose(pressed);
    pressed = null;
    reach(tag);
  });
  listen("pointercancel", () => choose((pressed = null)));
  listen("click", (event) => {
    const byKeyboard = event.detail === 0;
    if (byKeyboard) reach(tagAt(event.target));
  });
  listen("keydown", (event) => event.key === "Escape" && choose(null));
  return band;
}
