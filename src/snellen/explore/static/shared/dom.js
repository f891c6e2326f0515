// Build elements. Strings become text nodes, so a user's names stay text.

const SVG = "http://www.w3.org/2000/svg";

/** Attributes named `on...` are listeners, and those named `--...` are CSS variables. */
export function el(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS(SVG, tag), attributes, children);
}

/** Replace a node's children. Keyboard focus moves to the new element of the same `data-key`. */
export function fill(node, ...children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  node.replaceChildren(...present(children));
  if (key) node.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value);
  }
}

function filled(node, attributes, children) {
  setAttributes(node, attributes);
  node.append(...present(children));
  return node;
}

function present(children) {
  return children.flat(Infinity).filter(Boolean);
}
