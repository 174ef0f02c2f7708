// The ranked suspects, each a button with a bar.
import { follow, html, setAttributes } from "./dom.js";

export default {
  render({ model, el }) {
    const list = html("div", { class: "cnb-suspects" });

    // The buttons are kept and refilled, so that a click still lands while the scrubber plays.
    function button() {
      const made = html("button", {}, html("i"), html("span"), html("small"));
      made.addEventListener("click", () => model.send({ event: "pick", place: Number(made.dataset.place) }));
      return list.appendChild(made);
    }

    follow(model, ["suspects"], () => {
      const suspects = model.get("suspects");
      while (list.children.length > suspects.length) list.lastChild.remove();
      suspects.forEach(({ place, label, figure, share, chosen }, rank) => {
        const item = list.children[rank] ?? button();
        const [bar, name, number] = item.children;
        setAttributes(item, { "data-place": place, "aria-pressed": chosen, title: label });
        bar.style.width = `${100 * share}%`;
        name.textContent = `${rank + 1}. ${label}`;
        number.textContent = figure;
      });
    });
    el.append(list);
  },
};
