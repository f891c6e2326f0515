// The large view's part of the address. All its changes are one step for Back.

import * as address from "../shared/address.js";

export function change(changes) {
  address.change(changes, "viewer");
}

export function open(index) {
  change({ open: index, position: null, case: null });
}

export function close() {
  address.change({
    open: null,
    position: null,
    case: null,
    try_threshold: null,
    all_classes: null,
  });
}

/** The large view may try a threshold of its own, so that the list behind it keeps its order. */
export function threshold() {
  return address.getNumber("try_threshold") ?? address.getNumber("threshold");
}

/** The key of the case that is singled out, such as `{match: 12}`. By default it is the item's. */
export function chosenCase(item) {
  const text = address.get("case");
  if (text === null) return item.case?.key ?? null;
  const [kind, number] = text.split("-");
  return ["match", "suspect"].includes(kind) ? { [kind]: Number(number) } : null;
}

export function chooseCase(key) {
  change({ case: key ? Object.entries(key)[0].join("-") : "none", position: null });
}

export function hidden() {
  return address.get("hide")?.split(",") ?? [];
}

export function toggleHidden(part) {
  const parts = hidden().includes(part)
    ? hidden().filter((each) => each !== part)
    : [...hidden(), part];
  change({ hide: parts.join() || null });
}

/** The only class to draw, or null. */
export function onlyClass(item) {
  return item.case || address.get("all_classes") ? null : address.get("class");
}
