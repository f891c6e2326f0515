// Tiles of samples or of errors. Each is drawn when it nears the screen.

import { arrangementsOf } from "../drawing/arrangements.js";
import { Legend } from "../drawing/legend.js";
import * as address from "../shared/address.js";
import { showFailure } from "../shared/api.js";
import { segments } from "../shared/controls.js";
import { el, fill } from "../shared/dom.js";
import { shownRuns } from "../shared/state.js";
import { paged } from "./paging.js";
import { Tile } from "./tile.js";

const LOOK_AHEAD = "300px";
const AT_ONCE = 3; // requests; the browser's other connections stay free for the next filter

export async function grid(listing, scroller, layout) {
  const runs = shownRuns();
  const tiles = el("div", {
    class: `grid ${layout} of-${listing.query.view}`,
    "--runs": runs.length,
  });
  tiles.classList.toggle("of-pictures", runs.at(-1).has_pictures);
  const legend = new Legend();
  const choices = el("div");
  const tileOf = new WeakMap();
  const waiting = new Set();
  let running = 0;

  async function draw(tile) {
    const drawings = await tile.draw();
    for (const drawing of drawings) {
      if (showsClasses(drawing)) legend.addClasses(drawing);
      else legend.add(drawing);
    }
    if (!choices.hasChildNodes()) fill(choices, panelChoices(drawings[0].panels));
  }

  async function drawWaiting() {
    running += 1;
    for (const node of waiting) {
      if (!tiles.isConnected) break;
      waiting.delete(node);
      observer.unobserve(node);
      await draw(tileOf.get(node)).catch(showFailure);
    }
    running -= 1;
  }

  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting) waiting.add(target);
        else waiting.delete(target);
      }
      while (running < AT_ONCE && waiting.size > 0 && tiles.isConnected) drawWaiting();
    },
    { root: scroller, rootMargin: LOOK_AHEAD },
  );

  const marker = await paged(listing, scroller, tiles, (item) => {
    const tile = new Tile(item, listing, runs);
    tileOf.set(tile.node, tile);
    observer.observe(tile.node);
    return tile.node;
  });
  return [el("div", { class: "above-grid" }, legend.node, choices), tiles, marker];
}

/** Whether the tiles show a map that is coloured by class, and not by outcome. */
function showsClasses({ panels, class_key: classKey }) {
  return (
    classKey.length > 0 && ["truth", "prediction"].includes(panels[address.get("tiles")]?.kind)
  );
}

function panelChoices(panels) {
  const single = arrangementsOf(panels).filter((each) => each.scenes.length === 1);
  if (single.length < 2 || panels.some((panel) => !panel.kind)) return null;
  const choices = [{ value: null, label: "Auto" }, ...single];
  return segments("Panel", choices, address.get("tiles"), (tiles) => address.change({ tiles }));
}
