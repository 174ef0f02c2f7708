// A sheet over a trend's plot area. It reports drags, clicks and hovering as shares of its width.
import { follow, html, save } from "./dom.js";

const LEAST_DRAG = 5; // pixels

export default {
  render({ model, el }) {
    const brush = html("div", { class: "cnb-brush" });
    const sheet = html("div", { class: "cnb-sheet" }, brush);
    let start = null;

    const shareAt = (event) => {
      const box = sheet.getBoundingClientRect();
      return Math.min(1, Math.max(0, (event.clientX - box.left) / box.width));
    };
    const cover = (a, b) => {
      brush.style.left = `${100 * Math.min(a, b)}%`;
      brush.style.width = `${100 * Math.abs(a - b)}%`;
    };

    sheet.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      start = shareAt(event);
      sheet.setPointerCapture(event.pointerId);
    });
    sheet.addEventListener("pointermove", (event) => {
      const at = shareAt(event);
      cover(start ?? at, at);
      if (start === null && model.get("hovering")) save(model, "hover", at);
    });
    sheet.addEventListener("pointerup", (event) => {
      if (start === null) return;
      const at = shareAt(event);
      if (Math.abs(at - start) * sheet.clientWidth < LEAST_DRAG) model.send({ event: "click", at });
      else model.send({ event: "brush", start: Math.min(start, at), end: Math.max(start, at) });
      start = null;
      cover(at, at);
    });
    sheet.addEventListener("pointercancel", () => (start = null));
    sheet.addEventListener("dblclick", () => model.send({ event: "reset" }));

    follow(model, ["margin"], () => {
      const { top, right, bottom, left } = model.get("margin");
      sheet.style.inset = `${top}px ${right}px ${bottom}px ${left}px`;
    });
    el.append(sheet);
  },
};
