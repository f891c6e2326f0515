// Add a listing's pages as the user scrolls towards the end.

import * as address from "../shared/address.js";
import { showFailure } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { PAGE } from "./listing.js";

const LOOK_AHEAD = "600px";

/** Fill `container` with `build(item)`. Returns the marker that must follow it in `scroller`. */
export async function paged(listing, scroller, container, build) {
  const marker = el("div", { class: "marker" });
  const observer = new IntersectionObserver(
    ([entry]) => entry.isIntersecting && addPage().catch(showFailure),
    { root: scroller, rootMargin: LOOK_AHEAD },
  );
  let pages = 0;

  async function addPage() {
    observer.unobserve(marker);
    const items = await listing.page(pages);
    container.append(...items.map((item, place) => opening(build(item), pages * PAGE + place)));
    pages += 1;
    if (pages * PAGE < listing.total) observer.observe(marker);
  }

  await addPage();
  while (listing.pages.has(pages)) await addPage(); // those of an earlier visit
  return marker;
}

/** The node, which now opens the large view on a click or on Enter. */
function opening(node, index) {
  const open = () => address.change({ open: index }, "viewer");
  node.dataset.index = index;
  node.tabIndex = 0;
  node.addEventListener("click", open);
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    open();
  });
  return node;
}
