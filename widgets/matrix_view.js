// The matrix view: a cell for each pair, causes in rows and effects in columns.
import { follow, html } from "./dom.js";
import { ARROWS, isDelete, isPress, keyOf, pairFrame, pressPair, removePair, tagWords } from "./pairs.js";

const TAGS_BEFORE_SEARCH = 15;

function tagHeader({ name, detail }, scope) {
  const words = html("span", {}, ...tagWords({ name, detail: scope === "row" ? detail : "" }));
  return html("th", { scope, title: `${name} ${detail}`.trim() }, words);
}

function searchBox(tags, rows) {
  const box = html("input", { type: "search", placeholder: "Find a cause", "aria-label": "Find a cause" });
  box.addEventListener("input", () => {
    const wanted = box.value.trim().toLowerCase();
    tags.forEach((tag, i) => (rows[i].hidden = !`${tag.name} ${tag.detail}`.toLowerCase().includes(wanted)));
  });
  return box;
}

function buildTable(tags) {
  const cells = tags.map((_, row) => tags.map((_, column) => html("td", row === column ? { class: "cnb-self" } : {})));
  const rows = tags.map((tag, row) => html("tr", {}, tagHeader(tag, "row"), ...cells[row]));
  const corner = html("th", { class: "cnb-corner" }, html("small", {}, "cause ↓  effect →"));
  if (tags.length > TAGS_BEFORE_SEARCH) corner.append(searchBox(tags, rows));
  const head = html("thead", {}, html("tr", {}, corner, ...tags.map((tag) => tagHeader(tag, "col"))));
  return { cells, table: html("table", { role: "grid" }, head, html("tbody", {}, ...rows)) };
}

/** A function that paints a list of [cause, effect, ...look], touching only the cells that changed. */
function painter(cells, paint) {
  let painted = new Map();
  return (entries) => {
    const wanted = new Map(entries.map((entry) => [keyOf(entry.slice(0, 2)), entry]));
    for (const [key, [row, column]] of painted) if (!wanted.has(key)) paint(cells[row][column], null);
    for (const [key, entry] of wanted) {
      if (String(entry) !== String(painted.get(key))) paint(cells[entry[0]][entry[1]], entry.slice(2));
    }
    painted = wanted;
  };
}

function fill(cell, look) {
  const [colour, depth, text] = look ?? ["", 0, ""];
  cell.style.background = look ? `color-mix(in srgb, ${colour} ${70 * depth}%, transparent)` : "";
  cell.textContent = text;
}

function listen(model, table, cells) {
  const tags = model.get("tags");
  const pairAt = ({ target }) => target.matches("td") && [target.parentNode.sectionRowIndex, target.cellIndex - 1];
  let current = null;

  function moveTo([row, column]) {
    current?.removeAttribute("tabindex");
    current = cells[row][column];
    current.tabIndex = 0;
    current.title = `${tags[row].name} → ${tags[column].name}`;
    return current;
  }

  function step([row, column], [across, down]) {
    do [row, column] = [row + down, column + across];
    while (cells[row]?.[column]?.parentNode.hidden);
    if (cells[row]?.[column]) moveTo([row, column]).focus();
  }

  table.addEventListener("pointerover", (event) => {
    const pair = pairAt(event);
    table.querySelector(".cnb-pointed")?.classList.remove("cnb-pointed");
    if (!pair) return;
    event.target.title = `${tags[pair[0]].name} → ${tags[pair[1]].name}`;
    table.rows[0].cells[pair[1] + 1].classList.add("cnb-pointed");
  });
  table.addEventListener("click", (event) => {
    const pair = pairAt(event);
    if (!pair) return;
    moveTo(pair).focus();
    pressPair(model, pair);
  });
  table.addEventListener("keydown", (event) => {
    const pair = pairAt(event);
    if (pair && event.key in ARROWS) step(pair, ARROWS[event.key]);
    else if (pair && isPress(event)) pressPair(model, pair);
    else if (pair && isDelete(event)) removePair(model, pair);
    else return;
    event.preventDefault();
  });
  moveTo([0, Math.min(1, tags.length - 1)]);
}

export default {
  render({ model, el }) {
    const frame = pairFrame(model, "cnb-matrix");
    const { cells, table } = buildTable(model.get("tags"));
    const layers = {
      cells: painter(cells, fill),
      outlines: painter(cells, (cell, look) => (cell.dataset.outline = look?.[0] ?? "")),
      picked: painter(cells, (cell, look) => cell.setAttribute("aria-selected", look !== null)),
    };
    for (const [trait, paint] of Object.entries(layers)) follow(model, [trait], () => paint(model.get(trait)));
    follow(model, ["height"], () => (frame.style.maxHeight = `${model.get("height")}px`));
    follow(model, ["dense"], () => frame.classList.toggle("cnb-dense", model.get("dense")));
    listen(model, table, cells);
    frame.append(table);
    el.append(frame);
  },
};
