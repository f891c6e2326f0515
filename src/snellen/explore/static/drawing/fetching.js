// Fetch one sample's drawing for each run that is shown.

import { ask } from "../shared/api.js";

/** The last run goes first. It has the case that `caseKey` names, and chooses the slice or frame. */
export async function fetchDrawings(runs, request, caseKey) {
  const last = await ask("drawing", { ...request, ...caseKey, run: runs.at(-1).number });
  const place = { position: last.position?.index, earlier_frame: last.position?.earlier_frame };
  const others = runs
    .slice(0, -1)
    .map((run) => ask("drawing", { ...request, ...place, run: run.number }));
  return [...(await Promise.all(others)), last];
}
