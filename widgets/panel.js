// A panel's own front end: its code line, and care of the panel that the line stands in.
import { html } from "./dom.js";
import { thinAxes } from "./axis_ticks.js";
import { codeLine } from "./code_line.js";

/** While the pointer is in the panel its verdict never shrinks, so the controls below do not jump about. */
function steadyVerdict(panel) {
  const verdict = panel.querySelector(".cnb-verdict");
  const hold = () => (verdict.style.minHeight = panel.matches(":hover") ? `${verdict.offsetHeight}px` : "");
  const observer = new MutationObserver(hold);
  observer.observe(verdict, { subtree: true, childList: true });
  panel.addEventListener("pointerenter", hold);
  panel.addEventListener("pointerleave", hold);
  return observer;
}

export default {
  render({ model, el }) {
    el.append(codeLine(model), html("style", {}, `.${model.get("hides")} { display: none; }`));
    // The element joins its panel some time after this call, and gains a size when it does.
    const arrival = new ResizeObserver(() => {
      const panel = el.closest(".cnb-panel");
      if (!panel) return;
      arrival.disconnect();
      observers.push(thinAxes(panel), steadyVerdict(panel));
    });
    const observers = [arrival];
    arrival.observe(el);
    return () => observers.forEach((observer) => observer.disconnect());
  },
};
