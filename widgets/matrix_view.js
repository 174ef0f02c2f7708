// The matrix view: causes in rows and effects in columns. Only filled cells are elements, which keeps
// a hundred tags quick to paint; the grid lines are each row's background.
import { follow, html } from "./dom.js";
import { ARROWS, isDelete, isPress, keyOf, pairFrame, pressPair, removePair, tagWords } from "./pairs.js";

const TAGS_BEFORE_SEARCH = 15;

function heading(tag, withDetail) {
  const words = tagWords(withDetail ? tag : { ...tag, detail: "" });
  return html("div", { title: `${tag.name} ${tag.detail}`.trim() }, html("span", {}, ...words));
}

const cellIn = (column, className) => html("div", { class: className, style: `--column: ${column}` });

function searchBox(tags, lists) {
  const box = html("input", { type: "search", placeholder: "Find a cause", "aria-label": "Find a cause" });
  box.addEventListener("input", () => {
    const wanted = box.value.trim().toLowerCase();
    for (const [row, { name, detail }] of tags.entries()) {
      for (const list of lists) list[row].hidden = !`${name} ${detail}`.toLowerCase().includes(wanted);
    }
  });
  return box;
}

/** A function that shows a list of [cause, effect, ...look], touching only the cells that changed. */
function painter(rows, className, paint) {
  const painted = new Map();
  return (entries) => {
    const wanted = new Map(entries.map((entry) => [String(entry), entry]));
    for (const [key, cell] of painted) {
      if (wanted.has(key)) continue;
      cell.remove();
      painted.delete(key);
    }
    for (const [key, [row, column, ...look]] of wanted) {
      if (painted.has(key)) continue;
      const cell = rows[row].appendChild(cellIn(column, className));
      cell.dataset.pair = keyOf([row, column]);
      paint?.(cell, ...look);
      painted.set(key, cell);
    }
  };
}

function fill(cell, colour, depth, text) {
  cell.style.background = `color-mix(in srgb, ${colour} ${70 * depth}%, transparent)`;
  cell.textContent = text;
}

/** The pointer and the arrow keys move one cursor, which lights its two headings. */
function listen(model, body, rows, causes, effects) {
  const tags = model.get("tags");
  const cursor = cellIn(0, "cnb-cursor");
  let pair = [0, 0];

  function moveTo([row, column]) {
    for (const each of [causes[pair[0]], effects[pair[1]]]) each.classList.remove("cnb-pointed");
    for (const each of [causes[row], effects[column]]) each.classList.add("cnb-pointed");
    pair = [row, column];
    cursor.style.setProperty("--column", column);
    rows[row].append(cursor);
    body.title = `${tags[row].name} → ${tags[column].name}`;
  }

  function pointAt(event) {
    const row = rows.indexOf(event.target.closest(".cnb-cells > div"));
    const { left, width } = body.getBoundingClientRect();
    const column = Math.floor((tags.length * (event.clientX - left)) / width);
    if (row < 0 || !tags[column]) return false;
    if (row !== pair[0] || column !== pair[1]) moveTo([row, column]);
    return true;
  }

  function step([across, down]) {
    let [row, column] = [pair[0] + down, pair[1] + across];
    while (down && rows[row]?.hidden) row += down;
    if (rows[row] && tags[column]) moveTo([row, column]);
    cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  body.addEventListener("pointermove", pointAt);
  body.addEventListener("click", (event) => pointAt(event) && pressPair(model, pair));
  body.addEventListener("keydown", (event) => {
    if (event.key in ARROWS) step(ARROWS[event.key]);
    else if (isPress(event)) pressPair(model, pair);
    else if (isDelete(event)) removePair(model, pair);
    else return;
    event.preventDefault();
  });
  moveTo(pair);
}

export default {
  render({ model, el }) {
    const tags = model.get("tags");
    const [causes, effects] = [true, false].map((withDetail) => tags.map((tag) => heading(tag, withDetail)));
    const rows = tags.map((_, row) => html("div", {}, cellIn(row, "cnb-self")));
    const body = html("div", { class: "cnb-cells", tabindex: 0, role: "application" }, ...rows);
    const corner = html("div", { class: "cnb-corner" }, html("small", {}, "cause ↓  effect →"));
    if (tags.length > TAGS_BEFORE_SEARCH) corner.append(searchBox(tags, [causes, rows]));
    const frame = pairFrame(model, "cnb-matrix");
    const headings = [html("div", { class: "cnb-effects" }, ...effects), html("div", { class: "cnb-causes" }, ...causes)];
    frame.append(html("div", { style: `--tags: ${tags.length}` }, corner, ...headings, body));

    const layers = {
      cells: painter(rows, "cnb-cell", fill),
      outlines: painter(rows, "cnb-frame", (cell, style) => (cell.style.borderStyle = style)),
      picked: painter(rows, "cnb-picked"),
    };
    for (const [trait, paint] of Object.entries(layers)) follow(model, [trait], () => paint(model.get(trait)));
    follow(model, ["height"], () => (frame.style.maxHeight = `${model.get("height")}px`));
    follow(model, ["dense"], () => frame.classList.toggle("cnb-dense", model.get("dense")));
    listen(model, body, rows, causes, effects);
    el.append(frame);
  },
};
