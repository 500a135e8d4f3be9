// Narrow screens. A table that does not fit becomes a list of cards, and whatever still has to
// scroll says so.
"use strict";
(() => {
  const article = document.querySelector(".bd-article");
  if (!article) return;
  const element = (tag, className, textContent = "") => Object.assign(document.createElement(tag), { className, textContent });
  const overflows = (box) => box.scrollWidth > box.clientWidth + 1;

  function wrap(content, className) {
    const box = element("div", className);
    content.replaceWith(box);
    box.append(content);
    return box;
  }

  // On a card, each value stands under a copy of its column's heading.
  function labelCells(table) {
    const headings = [...table.querySelectorAll("thead th")];
    const cells = [...table.querySelectorAll("tbody td")];
    const long = new Set(cells.filter((cell) => cell.textContent.trim().length > 15).map((cell) => cell.cellIndex));
    for (const cell of cells) {
      const label = element("span", "column");
      label.append(...(headings[cell.cellIndex]?.firstElementChild?.cloneNode(true).childNodes ?? []));
      cell.classList.toggle("long", long.has(cell.cellIndex));
      cell.classList.toggle("blank", !cell.textContent.trim());
      cell.prepend(label);
    }
  }

  function fitTable(table) {
    table.classList.remove("cards");
    if (!overflows(table.parentElement)) return;
    if (!table.querySelector(".column")) labelCells(table);
    table.classList.add("cards");
  }

  function addCue(box, noun, above = box) {
    const cue = element("p", "scroll-cue", `Scroll sideways to see the whole ${noun} →`);
    above.after(cue);
    const update = () => {
      cue.hidden = !overflows(box) && !box.classList.contains("fitted");
      if (overflows(box)) box.tabIndex = 0;
    };
    new ResizeObserver(update).observe(box);
    update();
    return cue;
  }

  function addZoom(box, cue) {
    const [words, button] = [cue.firstChild, element("button", "", "Fit to the screen")];
    const scrolling = words.data;
    button.addEventListener("click", () => {
      const fitted = box.classList.toggle("fitted");
      [words.data, button.textContent] = fitted ? ["", "Enlarge"] : [scrolling, "Fit to the screen"];
    });
    cue.append(button);
  }

  for (const picture of article.querySelectorAll("img.plot.wide")) {
    const box = wrap(picture, "wide-picture");
    const cue = addCue(box, "figure");
    box.before(cue); // Under a tall figure it would be out of sight.
    addZoom(box, cue);
  }
  for (const code of article.querySelectorAll("pre")) addCue(code, "code");

  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    for (const formula of article.querySelectorAll("div.math mjx-container")) addCue(formula, "formula", formula.parentElement);
    for (const table of article.querySelectorAll("table.table")) {
      fitTable(table);
      let width = table.parentElement.clientWidth;
      new ResizeObserver(([{ contentRect }]) => {
        if (contentRect.width !== width) requestAnimationFrame(() => fitTable(table));
        width = contentRect.width;
      }).observe(table.parentElement);
    }
    document.documentElement.dataset.fitted = "";
  });

  // A link within the page loads nothing, so the theme would leave its drawer over the text.
  document.addEventListener("click", (event) => event.target.closest("dialog a[href]")?.closest("dialog").close());
})();
