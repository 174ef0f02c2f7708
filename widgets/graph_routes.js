// The geometry of edges: curves from box to box that go round the other boxes.
// A box is {x, y, width, height}, with x and y at its centre.

const BENDS = [0, 40, -40, 80, -80, 130, -130, 190, -190, 260, -260, 340, -340];
const SAMPLES = 24;
const CLEARANCE = 9;
const BEND_PER_HIT = 70; // a wide detour is harder to follow than a line behind a tag
const TWO_WAY_BEND = 30;

const covers = (box, point, margin) =>
  Math.abs(point.x - box.x) < box.width / 2 + margin && Math.abs(point.y - box.y) < box.height / 2 + margin;

function controlPoint(from, to, bend) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  return {
    x: (from.x + to.x) / 2 + (bend * (to.y - from.y)) / length,
    y: (from.y + to.y) / 2 - (bend * (to.x - from.x)) / length,
  };
}

/** The curve's blossom: its point at t when u = t, and otherwise the control point of the piece from t to u. */
function blossom([a, b, c], t, u = t) {
  const [first, last] = [(1 - t) * (1 - u), t * u];
  const middle = 1 - first - last;
  return { x: first * a.x + middle * b.x + last * c.x, y: first * a.y + middle * b.y + last * c.y };
}

/** The slightest bend that meets the fewest boxes and stays on the stage. */
function clearestBend(from, to, boxes, stage) {
  let best = { bend: 0, hits: Infinity };
  for (const bend of BENDS) {
    const curve = [from, controlPoint(from, to, bend), to];
    const detour = Math.abs(bend) / BEND_PER_HIT;
    if (detour >= best.hits) break;
    let hits = detour;
    for (let step = 1; step < SAMPLES && hits < best.hits; step++) {
      const point = blossom(curve, step / SAMPLES);
      if (!covers(stage, point, -CLEARANCE)) hits += SAMPLES;
      else if (boxes.some((box) => box !== from && box !== to && covers(box, point, CLEARANCE))) hits += 2;
    }
    if (hits < best.hits) best = { bend, hits };
  }
  return best.bend;
}

function borderOf(box, curve, inside, outside, margin) {
  for (let step = 0; step < 10; step++) {
    const middle = (inside + outside) / 2;
    if (covers(box, blossom(curve, middle), margin)) inside = middle;
    else outside = middle;
  }
  return outside;
}

/** A function from a pair to its route. Routes depend on the boxes alone, so they hold still too. */
export function router(boxes, stage) {
  const bends = new Map();
  return (cause, effect, twoWay) => {
    const [low, high] = [Math.min(cause, effect), Math.max(cause, effect)];
    const key = low * boxes.length + high;
    if (!bends.has(key)) bends.set(key, clearestBend(boxes[low], boxes[high], boxes, stage));
    const bend = (cause === low ? 1 : -1) * bends.get(key) + (twoWay ? TWO_WAY_BEND : 0);
    const [from, to] = [boxes[cause], boxes[effect]];
    const whole = [from, controlPoint(from, to, bend), to];
    const [start, end] = [borderOf(from, whole, 0, 0.7, 2), borderOf(to, whole, 1, 0.3, 3)];
    return [blossom(whole, start), blossom(whole, start, end), blossom(whole, end)];
  };
}

const written = (...points) => points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join(" ");

/** SVG paths for a route and its end ("head", "bar" or "none"), and the place for its label.
 *  The label stands on the line, or beside it by half of `aside`, a {width, height}. */
export function shapes(route, thickness, ending, aside) {
  const [start, control, tip] = route;
  const angle = Math.atan2(tip.y - control.y, tip.x - control.x);
  const near = (back, across) => ({
    x: tip.x - back * Math.cos(angle) - across * Math.sin(angle),
    y: tip.y - back * Math.sin(angle) + across * Math.cos(angle),
  });
  const size = 7 + 1.3 * thickness;
  const corners = {
    head: [tip, near(size, size / 2), near(size, -size / 2)],
    bar: [near(5, 7), near(8, 7), near(8, -7), near(5, -7)],
  }[ending];
  const [middle, course] = [blossom(route, 0.42), Math.atan2(tip.y - start.y, tip.x - start.x)];
  return {
    line: `M${written(start)}Q${written(control, near({ head: size - 1, bar: 7, none: 0 }[ending], 0))}`,
    end: corners ? `M${written(...corners)}Z` : "",
    label: {
      x: middle.x + (aside.width / 2) * Math.sin(course),
      y: middle.y - (aside.height / 2) * Math.cos(course),
    },
  };
}
