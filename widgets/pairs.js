// What the graph and the matrix share: picking pairs of tags, and the editing keys.
import { html, save } from "./dom.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const keyOf = (pair) => pair.join(">");

/** A tag's name, which breaks after its dots and underscores, then its description; a lone unit stays on the line. */
export function tagWords({ name, detail }) {
  const pieces = name.split(/(?<=[._/\\:])/).flatMap((piece) => [piece, html("wbr")]);
  const small = html("small", /^\(.*\)$/.test(detail) ? { class: "cnb-unit" } : {}, detail);
  return [html("b", {}, ...pieces), ...(detail ? [small] : [])];
}

/** A view's outer element. The attribute keeps JupyterLab's shortcuts from taking its keys. */
export function pairFrame(model, className) {
  const frame = html("div", { class: className, "data-lm-suppress-shortcuts": "true", tabindex: -1 });
  frame.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || (key !== "z" && key !== "y")) return;
    event.preventDefault();
    model.send({ event: key === "y" || event.shiftKey ? "redo" : "undo" });
  });
  return frame;
}

/** A click or Enter on a pair: the editor hears of it, and other views pick or unpick it. */
export function pressPair(model, pair) {
  if (pair[0] === pair[1]) return;
  if (model.get("editing")) return model.send({ event: "press", pair });
  if (model.get("picking") === "none") return;
  const picked = model.get("picked");
  const others = picked.filter((other) => keyOf(other) !== keyOf(pair));
  const kept = model.get("picking") === "many" ? others : [];
  save(model, "picked", others.length < picked.length ? kept : [...kept, pair]);
}

export function removePair(model, pair) {
  if (model.get("editing")) model.send({ event: "remove", pair });
}

export const isPress = (event) => event.key === "Enter" || event.key === " ";
export const isDelete = (event) => event.key === "Delete" || event.key === "Backspace";
