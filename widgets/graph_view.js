// The graph view: tags as HTML buttons over edges in SVG.
import { follow, html, svg } from "./dom.js";
import { ARROWS, isDelete, isPress, pairFrame, pressPair, removePair } from "./pairs.js";
import { arrange, neighbour, tagButton } from "./graph_tags.js";
import { router } from "./graph_routes.js";
import { edgeLayer } from "./graph_edges.js";
import { connector } from "./graph_connect.js";

export default {
  render({ model, el }) {
    const frame = pairFrame(model, "cnb-graph");
    const stage = html("div", { class: "cnb-stage" });
    const buttons = model.get("tags").map(tagButton);
    const edges = edgeLayer(model);
    let boxes = [];
    let routeOf = null;

    function tagAt(element) {
      const number = buttons.indexOf(element?.closest(".cnb-tag"));
      return number < 0 ? null : { number, button: buttons[number], box: boxes[number] };
    }
    const pairAt = (element) => element.closest(".cnb-edge")?.pair;
    const drawEdges = () => routeOf && edges.draw(routeOf);

    function layOut() {
      if (!frame.clientWidth) return; // hidden, or not yet on the page
      const room = { width: frame.clientWidth, height: model.get("height") };
      const arranged = arrange(stage, buttons, model.get("places"), room);
      // Its column takes room from its neighbour before the graph has to scroll.
      el.closest(".cnb-columns > *")?.style.setProperty("--graph-width", `${arranged.leastWidth + 2}px`);
      boxes = arranged.boxes;
      routeOf = router(boxes, arranged.bounds);
      drawEdges();
    }

    function onKey(event) {
      const [tag, pair] = [tagAt(event.target), pairAt(event.target)];
      if (tag && event.key in ARROWS) {
        const next = buttons[neighbour(boxes, tag.number, event.key)] ?? tag.button;
        for (const button of buttons) button.tabIndex = button === next ? 0 : -1;
        next.focus();
      } else if (pair && isPress(event)) pressPair(model, pair);
      else if (pair && isDelete(event)) removePair(model, pair);
      else return;
      event.preventDefault();
    }

    stage.addEventListener("keydown", onKey);
    stage.addEventListener("click", ({ target }) => pairAt(target) && pressPair(model, pairAt(target)));
    stage.addEventListener("pointerover", ({ target }) => {
      if (!model.get("editing")) edges.spotlight(tagAt(target)?.number ?? null);
    });
    stage.addEventListener("pointerleave", () => edges.spotlight(null));
    stage.append(...buttons, svg("svg", {}, edges.layer, connector(model, stage, tagAt)));
    frame.append(stage);
    el.append(frame);

    follow(model, ["editing"], () => frame.classList.toggle("cnb-editing", model.get("editing")));
    follow(model, ["places", "height"], layOut);
    follow(model, ["edges", "picked", "picking"], drawEdges);
    let width = 0;
    const resizing = new ResizeObserver(() => {
      if (frame.clientWidth !== width) requestAnimationFrame(layOut);
      width = frame.clientWidth;
    });
    resizing.observe(frame);
    return () => resizing.disconnect();
  },
};
