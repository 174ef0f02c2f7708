// The expert's statements in words, each with a button that takes it back.
import { follow, html } from "./dom.js";
import { pairFrame, removePair } from "./pairs.js";

export default {
  render({ model, el }) {
    const frame = pairFrame(model, "cnb-statements");

    function item({ pair, words, remark, colour }) {
      const remove = html("button", { title: "Remove", "aria-label": `Remove: ${words}` }, "×");
      remove.addEventListener("click", () => {
        frame.focus({ preventScroll: true });
        removePair(model, pair);
      });
      const text = html("span", {}, words, html("small", {}, remark));
      return html("div", { style: `border-color: ${colour}` }, text, remove);
    }

    follow(model, ["statements"], () => frame.replaceChildren(...model.get("statements").map(item)));
    el.append(frame);
  },
};
