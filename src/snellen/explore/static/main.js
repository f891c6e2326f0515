// Start the page, and redraw its parts whenever the address changes.

import { Filters } from "./filters/filters.js";
import { showHeader } from "./header.js";
import { listenToKeys } from "./keys.js";
import { Results } from "./results/results.js";
import * as address from "./shared/address.js";
import { hideFailure, oneAtATime } from "./shared/api.js";
import { rgb } from "./shared/format.js";
import { overview } from "./shared/state.js";
import { Toolbar } from "./toolbar.js";
import { Viewer } from "./viewer/viewer.js";

for (const [role, colour] of Object.entries(overview.colours)) {
  document.documentElement.style.setProperty(`--${role}`, rgb(colour));
}

const filters = new Filters(document.getElementById("filters"));
const toolbar = new Toolbar(document.getElementById("toolbar"), document.getElementById("status"));
const results = new Results(document.getElementById("results"));
const viewer = new Viewer(document.getElementById("viewer"), (index) => results.focus(index));

const load = oneAtATime(async () => {
  const listing = await results.load();
  filters.showCounts(listing.facets);
  toolbar.showListing(listing);
  await viewer.show(listing);
});

function refresh() {
  hideFailure();
  showHeader(document.getElementById("header"));
  filters.show();
  toolbar.show();
  load();
}

address.onChange(refresh);
listenToKeys({ viewer, results, toolbar });
refresh();
