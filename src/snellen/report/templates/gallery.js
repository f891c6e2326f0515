// A click enlarges a panel. Buttons and the arrow keys flip between the panels of its sample.
{
  const dialog = document.querySelector("dialog");
  const panelButtons = dialog.querySelector(".panel-buttons");
  let figures = [];
  let shown = 0;

  const showPanel = (at) => {
    shown = (at + figures.length) % figures.length;
    dialog.querySelector(".stage").replaceChildren(figures[shown].querySelector("svg").cloneNode(true));
    [...panelButtons.children].forEach((button, each) => button.setAttribute("aria-pressed", each === shown));
  };

  const buttonFor = (figure, at) => {
    const button = document.createElement("button");
    button.className = "action";
    button.textContent = figure.querySelector("svg").getAttribute("aria-label");
    button.hidden = figures.length < 2;
    button.addEventListener("click", () => showPanel(at));
    return button;
  };

  const enlarge = (figure) => {
    const card = figure.closest(".sample");
    const legends = [...card.closest(".gallery").querySelectorAll(".roles"), ...card.querySelectorAll(".legend")];
    figures = [...card.querySelectorAll(".panels figure")];
    dialog.querySelector("b").textContent = card.querySelector("h3").textContent;
    dialog.querySelector(".captions").replaceChildren(...legends.map((legend) => legend.cloneNode(true)));
    panelButtons.replaceChildren(...figures.map(buttonFor));
    showPanel(figures.indexOf(figure));
    dialog.showModal();
    panelButtons.children[shown].focus();
  };

  for (const figure of document.querySelectorAll(".panels figure")) {
    figure.querySelector("button").addEventListener("click", () => enlarge(figure));
  }
  dialog.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft") showPanel(shown - 1);
    if (key === "ArrowRight") showPanel(shown + 1);
  });
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || target.name === "close") dialog.close();
  });
}
