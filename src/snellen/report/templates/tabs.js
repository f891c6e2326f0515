// The address keeps the chosen run, so that Back and a reload return to it.
{
  const runs = [...document.querySelectorAll("article")];
  const tabs = [...document.querySelectorAll("nav button")];

  const showRun = (chosen) => {
    runs.forEach((run, at) => { run.hidden = at !== chosen; });
    tabs.forEach((tab, at) => tab.setAttribute("aria-pressed", at === chosen));
  };

  const followAddress = () => {
    const chosen = runs.findIndex((_, at) => location.hash === `#run-${at + 1}`);
    if (chosen >= 0) showRun(chosen);
  };

  tabs.forEach((tab, at) => tab.addEventListener("click", () => {
    showRun(at);
    history.replaceState(null, "", `#run-${at + 1}`);
  }));
  addEventListener("hashchange", followAddress);
  followAddress();
}
