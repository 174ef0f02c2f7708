// The edges of the graph, in SVG. Elements are kept between redraws, and only those that changed are touched.
import { setAttributes, svg } from "./dom.js";
import { keyOf } from "./pairs.js";
import { shapes } from "./graph_routes.js";

const MOST_LABELS = 40;
const MANY_TAGS = 20;
const LETTER_WIDTH = 5.5;
const ENDINGS = { undecided: "none", barred: "bar" };

function edgeElement() {
  const parts = ["cnb-reach", "cnb-line", "cnb-end"].map((part) => svg("path", { class: part }));
  return svg("g", { role: "button" }, svg("title"), ...parts, svg("rect", { rx: 4, height: 14 }), svg("text"));
}

function restyle(element, edge, route, tags) {
  const [title, reach, line, end, plate, text] = element.children;
  const weight = Math.min(1, Math.max(0, edge.weight ?? 0));
  const thickness = edge.style === "undecided" ? 3 : tags.length > MANY_TAGS ? 0.9 + 1.6 * weight : 1.2 + 3.3 * weight;
  const width = edge.label ? 6 + LETTER_WIDTH * edge.label.length : 0; // measuring would force a layout
  const aside = edge.twoWay ? { width: width + 4, height: 20 } : { width: 0, height: 0 };
  const shape = shapes(route, thickness, ENDINGS[edge.style] ?? "head", aside);
  const [cause, effect] = [tags[edge.cause].name, tags[edge.effect].name];
  title.textContent = `${cause} ${edge.style === "undecided" ? "–" : "→"} ${effect}\n${edge.tooltip}`.trim();
  setAttributes(element, {
    class: `cnb-edge cnb-${edge.style}`,
    color: edge.colour,
    tabindex: edge.pickable ? 0 : -1,
    "aria-pressed": edge.picked,
    "data-cause": cause,
    "data-effect": effect,
  });
  setAttributes(reach, { d: shape.line });
  setAttributes(line, { d: shape.line, "stroke-width": thickness.toFixed(1) });
  setAttributes(end, { d: shape.end });
  setAttributes(text, { x: shape.label.x.toFixed(1), y: shape.label.y.toFixed(1) });
  setAttributes(plate, { x: (shape.label.x - width / 2).toFixed(1), y: (shape.label.y - 7).toFixed(1), width });
  text.textContent = edge.label;
}

export function edgeLayer(model) {
  const layer = svg("g");
  const drawn = new Map();

  function draw(routeOf) {
    const edges = new Map(model.get("edges").map((edge) => [keyOf([edge.cause, edge.effect]), edge]));
    const picked = new Set(model.get("picked").map(keyOf));
    for (const [key, { element }] of drawn) {
      if (edges.has(key)) continue;
      // The keyboard stays in the view, so that Ctrl+Z can bring the edge back.
      if (element === document.activeElement) layer.closest("[tabindex]").focus({ preventScroll: true });
      element.remove();
      drawn.delete(key);
    }
    for (const [key, given] of edges) {
      const edge = {
        ...given,
        label: edges.size <= MOST_LABELS || picked.has(key) ? given.label : "",
        twoWay: edges.has(keyOf([given.effect, given.cause])),
        picked: picked.has(key),
        pickable: model.get("picking") !== "none",
      };
      const [look, before] = [JSON.stringify(edge), drawn.get(key)];
      if (before?.look === look && before.routeOf === routeOf) continue;
      const element = before?.element ?? layer.appendChild(edgeElement());
      element.pair = [edge.cause, edge.effect];
      restyle(element, edge, routeOf(edge.cause, edge.effect, edge.twoWay), model.get("tags"));
      drawn.set(key, { element, look, routeOf });
    }
  }

  /** Dim the edges that do not touch this tag; none when it is null. */
  function spotlight(tag) {
    for (const { element } of drawn.values()) {
      element.toggleAttribute("data-dimmed", tag !== null && !element.pair.includes(tag));
    }
  }

  return { layer, draw, spotlight };
}
