// Numbers as text.

export function whole(count) {
  return count.toLocaleString("en");
}

/** Short, for a narrow place: 9,999, then 12.3K. */
export function compact(count) {
  if (count < 10_000) return whole(count);
  return count.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

export function counted(count, noun) {
  if (count === 1) return `1 ${noun}`;
  return `${whole(count)} ${plural(noun)}`;
}

export function plural(noun) {
  return /[sx]$/.test(noun) ? `${noun}es` : `${noun}s`;
}

export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function rgb(colour) {
  return `rgb(${colour.join(" ")})`;
}
