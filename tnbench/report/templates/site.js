"use strict";

// Cells without a figure, such as those of a failed row, go last in either direction.
function sortBy(header) {
  const table = header.closest("table");
  const column = header.cellIndex;
  const current = header.getAttribute("aria-sort");
  const ascending = current ? current === "descending" : column < 2;
  const sign = ascending ? 1 : -1;
  const compare = (a, b) => {
    if (column === 1) return sign * a.dataset.model.localeCompare(b.dataset.model, "en", { numeric: true });
    const [x, y] = [a, b].map((row) => parseFloat(row.cells[column].dataset.value));
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
  };
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
}

function applyFilters(form) {
  const [task, dataset, typed] = ["task", "dataset", "model"].map((name) => form.elements[name].value);
  const names = typed.toLowerCase().split(",").map((name) => name.trim()).filter(Boolean);
  const matches = (model) => !names.length || names.some((name) => model.toLowerCase().includes(name));
  for (const row of document.querySelectorAll("tr[data-model]")) row.hidden = !matches(row.dataset.model);
  for (const article of document.querySelectorAll("article")) {
    const empty = names.length > 0 && !article.querySelector("tr[data-model]:not([hidden])");
    article.hidden = empty || (dataset !== "" && article.dataset.dataset !== dataset);
  }
  for (const section of document.querySelectorAll("section")) {
    const empty = !section.querySelector("article:not([hidden])");
    section.hidden = empty || (task !== "" && section.dataset.task !== task);
  }
  document.getElementById("nothing").hidden = document.querySelector("section:not([hidden])") !== null;
}

function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) {
    target.open = true;
    target.scrollIntoView();
  }
}

for (const header of document.querySelectorAll(".ranked th")) header.addEventListener("click", () => sortBy(header));

const filters = document.getElementById("filters");
if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", () => applyFilters(filters));
  filters.addEventListener("submit", (event) => event.preventDefault());
  // Going back to the page restores what was typed, without an input event.
  addEventListener("pageshow", () => applyFilters(filters));
}
addEventListener("hashchange", openTarget);
openTarget();
