// Ask the server. Addresses are relative, so each carries the token that the page's has.

const NO_SERVER =
  "The server does not answer. Start snellen explore again, and open its new address.";

export function apiAddress(route, parameters = {}) {
  const given = Object.entries(parameters).filter(
    ([, value]) => value !== null && value !== undefined,
  );
  return `api/${route}?${new URLSearchParams(given)}`;
}

/** The answer's JSON. A refusal becomes an error with the server's message. */
export async function ask(route, parameters) {
  const response = await fetch(apiAddress(route, parameters)).catch(() => {
    throw new Error(NO_SERVER);
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * A function that runs `work`. Calls that come while it runs become one further run, so a
 * slider never builds up a queue.
 */
export function oneAtATime(work) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await work().catch(showFailure);
    }
    isRunning = false;
  };
}

export function showFailure(error) {
  const note = document.getElementById("failure");
  note.textContent = error.message;
  note.togglePopover(true);
}

export function hideFailure() {
  document.getElementById("failure").togglePopover(false);
}
