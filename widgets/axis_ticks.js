// bqplot labels about ten ticks however small the figure, and its num_ticks gives values that are not round.
// This hides the ticks that have no room, and keeps the round ones.

const ROW_HEIGHT = 19;
const DIGIT_WIDTH = 6.5;
const SPACE = 8;

/** The least multiple of the ticks' step that is itself round and leaves each label its room. */
function roundFactor(step, needed) {
  const leading = Number(step.toExponential(0)[0]);
  return ({ 2: [1, 2, 5], 5: [1, 2, 4] }[leading] ?? [1, 2, 5]).find((factor) => factor >= needed) ?? 10;
}

function thin(axis) {
  const ticks = [...axis.querySelectorAll(".tick")];
  const values = ticks.map((tick) => tick.__data__); // where d3 keeps a tick's value
  const area = axis.closest("svg")?.querySelector(".plotarea_background");
  if (!area || ticks.length < 2 || typeof values[0] === "string") return;

  const upright = axis.getAttribute("text-anchor") !== "middle";
  const room = upright ? ROW_HEIGHT : SPACE + DIGIT_WIDTH * Math.max(...ticks.map((t) => t.textContent.length));
  const needed = (room * ticks.length) / (Number(area.getAttribute(upright ? "height" : "width")) || Infinity);
  const step = Math.abs(values[1] - values[0]);
  const isEven = typeof values[0] === "number" && Math.abs(Math.abs(values.at(-1) - values.at(-2)) / step - 1) < 1e-6;
  const factor = isEven ? roundFactor(step, needed) : Math.ceil(needed) || 1;
  const kept = values.map((value, index) => (isEven ? Math.round(value / step) : index) % factor === 0);
  if (kept.filter(Boolean).length < 2) kept.fill(false)[0] = kept[ticks.length - 1] = true;
  ticks.forEach((tick, index) => tick.toggleAttribute("data-crowded", !kept[index]));
}

/** Thin the axes in a panel, now and whenever bqplot redraws one. Returns the observer. */
export function thinAxes(panel) {
  const observer = new MutationObserver((changes) => {
    new Set(changes.map(({ target }) => target.closest(".bqplot .axis"))).forEach((axis) => axis && thin(axis));
  });
  observer.observe(panel, { subtree: true, childList: true });
  panel.querySelectorAll(".bqplot .axis").forEach(thin);
  return observer;
}
