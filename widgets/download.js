// A button that asks the kernel for a file and hands it to the browser.
import { follow, html } from "./dom.js";

export default {
  render({ model, el }) {
    const label = html("span");
    const button = html("button", { class: "jupyter-button" }, html("i", { class: "fa fa-download" }), label);
    let asked = false; // every view of the widget hears the answer
    button.addEventListener("click", () => {
      asked = true;
      model.send({ event: "download" });
    });
    model.on("msg:custom", (message, buffers) => {
      if (message.event !== "file" || !asked) return;
      asked = false;
      const href = URL.createObjectURL(new Blob(buffers));
      html("a", { href, download: model.get("filename") }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
    follow(model, ["label", "disabled"], () => {
      label.textContent = model.get("label");
      button.disabled = model.get("disabled");
    });
    el.append(button);
  },
};
