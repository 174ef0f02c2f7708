// The widget's state as code, with a button that copies it.
import { follow, html } from "./dom.js";

export function codeLine(model) {
  const code = html("code");
  const copy = html("button", { class: "jupyter-button", title: "Copy, to paste into a cell" }, "Copy");
  const line = html("div", { class: "cnb-code" }, html("span", {}, "As code"), code, copy);
  copy.addEventListener("click", async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Press Ctrl+C"; // a server reached over plain http has no clipboard
    }
  });
  follow(model, ["code"], () => {
    code.textContent = model.get("code");
    copy.textContent = "Copy";
    line.hidden = !model.get("code");
  });
  return line;
}
