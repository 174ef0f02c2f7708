// What ipycytoscape leaves undone: it neither refits when its box is resized nor follows the theme.
import { save } from "./dom.js";

export default {
  render({ model, el }) {
    const fit = new ResizeObserver((boxes) =>
      boxes.forEach(({ target }) => target._cyreg?.cy?.resize().fit(undefined, 0)));
    const update = () => {
      el.closest(".cnb-rings")?.querySelectorAll(".cnb-ring").forEach((ring) => fit.observe(ring));
      const dark = document.body.dataset.jpThemeLight === "false";
      if (dark !== model.get("dark")) save(model, "dark", dark);
    };
    const theme = new MutationObserver(update);
    theme.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
    const shown = new IntersectionObserver(update);
    shown.observe(el);
    return () => [fit, theme, shown].forEach((observer) => observer.disconnect());
  },
};
