// A cell sorts as the number that it starts with, and "<0.001" just below 0.001.
function figureOf(text) {
  const figure = parseFloat(text.replace(/[,<>]/g, ""));
  if (text.startsWith("<")) return figure - 1e-9;
  return text.startsWith(">") ? figure + 1e-9 : figure;
}

// Sorting always starts from `firstOrder`, so ties never depend on an earlier sort.
function sortedRows(header, firstOrder, sign) {
  if ("rank" in header.dataset) return sign > 0 ? firstOrder : firstOrder.toReversed();
  const text = (row) => row.cells[header.cellIndex].textContent.trim();
  const figure = (row) => figureOf(text(row));
  const withFigure = firstOrder.filter((row) => !isNaN(figure(row)));
  if (header.classList.contains("name") || withFigure.length === 0) {
    const alphabet = new Intl.Collator("en", { numeric: true });
    return firstOrder.toSorted((a, b) => sign * alphabet.compare(text(a), text(b)));
  }
  const withoutFigure = firstOrder.filter((row) => isNaN(figure(row)));
  return [...withFigure.toSorted((a, b) => sign * (figure(a) - figure(b))), ...withoutFigure];
}

for (const table of document.querySelectorAll(".sortable")) {
  const firstOrder = [...table.tBodies[0].rows];
  const headers = [...table.tHead.rows[0].cells];
  for (const header of headers) {
    header.addEventListener("click", () => {
      const before = header.getAttribute("aria-sort");
      const ascending = before ? before === "descending" : header.classList.contains("left");
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      table.tBodies[0].append(...sortedRows(header, firstOrder, ascending ? 1 : -1));
    });
  }
}
