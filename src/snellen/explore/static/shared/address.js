// The address holds the whole view, so that Back, reloading and bookmarks work.

const WRITE_DELAY = 150; // ms; browsers limit how often the history may change

let parameters = new URLSearchParams(location.search);
let gesture = null;
let isFromHistory = false;
let pendingWrite = null;
const listeners = [];

/** A parameter's text, or null. */
export function get(name) {
  return parameters.get(name);
}

export function getNumber(name) {
  const value = Number.parseFloat(get(name));
  return Number.isFinite(value) ? value : null;
}

/** Whether Back or Forward led to this view. */
export function isRevisited() {
  return isFromHistory;
}

export function entries() {
  return [...parameters];
}

/**
 * Set some parameters; null removes one. Successive changes with the same `gestureName`,
 * such as those of a slider that is dragged, are one step for Back.
 */
export function change(changes, gestureName = null) {
  const next = new URLSearchParams(parameters);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) next.delete(name);
    else next.set(name, value);
  }
  if (String(next) === String(parameters)) return;
  if (gestureName !== null && gestureName === gesture) {
    parameters = next;
    pendingWrite ??= setTimeout(writeNow, WRITE_DELAY);
  } else {
    if (pendingWrite !== null) writeNow();
    parameters = next;
    history.pushState(null, "", currentAddress());
  }
  gesture = gestureName;
  isFromHistory = false;
  notify();
}

/** Choose a value, or drop it if it is already chosen. */
export function toggle(name, value) {
  change({ [name]: get(name) === value ? null : value });
}

export function clear() {
  change(Object.fromEntries(entries().map(([name]) => [name, null])));
}

export function onChange(listener) {
  listeners.push(listener);
}

function currentAddress() {
  return parameters.size ? `?${parameters}` : location.pathname;
}

function writeNow() {
  cancelWrite();
  history.replaceState(null, "", currentAddress());
}

function cancelWrite() {
  clearTimeout(pendingWrite);
  pendingWrite = null;
}

function notify() {
  for (const listener of listeners) listener();
}

addEventListener("popstate", () => {
  cancelWrite();
  parameters = new URLSearchParams(location.search);
  gesture = null;
  isFromHistory = true;
  notify();
});
