// The tags of the graph: HTML buttons, so that long and Chinese names wrap and are shown whole.
import { html } from "./dom.js";
import { ARROWS, tagWords } from "./pairs.js";

const TAG_WIDTH = { least: 104, most: 190 };
const GAP = { across: 16, down: 44, frame: 12 };

export function tagButton(tag, number) {
  return html("button", { class: "cnb-tag", "data-tag": tag.name, tabindex: number ? -1 : 0 }, ...tagWords(tag));
}

/** How many tags must fit across: the closest two of a row decide. */
function slotsAcross(places) {
  let closest = 1;
  for (const [index, [x, y]] of places.entries()) {
    closest = Math.min(closest, 2 * x, 2 - 2 * x);
    for (const [otherX, otherY] of places.slice(0, index)) {
      if (otherY === y) closest = Math.min(closest, Math.abs(x - otherX));
    }
  }
  return 1 / closest;
}

/** Size the stage so that no tags overlap, put them in their places, and return their boxes. */
export function arrange(stage, buttons, places, room) {
  const slots = slotsAcross(places);
  stage.style.setProperty("--tag-width", `${TAG_WIDTH.least}px`);
  const narrowest = Math.max(...buttons.map((button) => button.offsetWidth)) + 1;
  const leastWidth = Math.ceil(slots * (narrowest + GAP.across));
  const width = Math.max(room.width, leastWidth);
  stage.style.setProperty("--tag-width", `${Math.min(TAG_WIDTH.most, width / slots - GAP.across)}px`);
  const sizes = buttons.map((button) => ({ width: button.offsetWidth, height: button.offsetHeight }));

  const rows = [...new Set(places.map(([, y]) => y))].sort((a, b) => b - a);
  const heights = rows.map((row) => Math.max(...sizes.filter((_, i) => places[i][1] === row).map((s) => s.height)));
  const filled = heights.reduce((sum, each) => sum + each, 0);
  const gap = Math.max(GAP.down, (room.height - filled) / rows.length);
  const centres = new Map();
  let height = Math.max(GAP.frame, (gap - GAP.down) / 2);
  const margin = height;
  for (const [index, row] of rows.entries()) {
    centres.set(row, height + heights[index] / 2);
    height += heights[index] + (index < rows.length - 1 ? gap : margin);
  }

  Object.assign(stage.style, { width: `${width}px`, height: `${height}px` });
  const boxes = sizes.map((size, i) => ({ ...size, x: places[i][0] * width, y: centres.get(places[i][1]) }));
  for (const [index, box] of boxes.entries()) {
    buttons[index].style.left = `${box.x - box.width / 2}px`;
    buttons[index].style.top = `${box.y - box.height / 2}px`;
  }
  return { boxes, leastWidth, bounds: { x: width / 2, y: height / 2, width, height } };
}

/** The number of the nearest tag in an arrow key's direction, or -1. */
export function neighbour(boxes, from, key) {
  const [dx, dy] = ARROWS[key];
  const distances = boxes.map(({ x, y }) => {
    const [across, down] = [x - boxes[from].x, y - boxes[from].y];
    const [ahead, aside] = [across * dx + down * dy, Math.abs(across * dy + down * dx)];
    return ahead > 1 ? (dy ? 100 * ahead + aside : ahead + 100 * aside) : Infinity;
  });
  const nearest = Math.min(...distances);
  return nearest < Infinity ? distances.indexOf(nearest) : -1;
}
