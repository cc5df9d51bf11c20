// A cell sorts as the number that it starts with. Those without one go last, either way.
function sortBy(header) {
  const table = header.closest("table");
  const rows = [...table.tBodies[0].rows];
  const text = (row) => row.cells[header.cellIndex].textContent.trim();
  const figure = (row) => parseFloat(text(row).replace(/[,<>]/g, ""));
  const numeric = rows.filter((row) => !isNaN(figure(row))).length * 2 >= rows.length;
  const before = header.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : header.classList.contains("left");
  const sign = ascending ? 1 : -1;
  rows.sort((a, b) =>
    numeric
      ? isNaN(figure(a)) - isNaN(figure(b)) || sign * (figure(a) - figure(b)) || 0
      : sign * text(a).localeCompare(text(b), "en", { numeric: true }),
  );
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  table.tBodies[0].append(...rows);
}

function search(box, query) {
  const words = query.toLowerCase().split(/\s+/);
  const rows = [...box.querySelector("tbody").rows];
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
    row.hidden = !words.every((word) => text.includes(word));
  }
  box.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

for (const header of document.querySelectorAll(".sortable thead th")) {
  header.addEventListener("click", () => sortBy(header));
}
for (const box of document.querySelectorAll(".searchable")) {
  box.querySelector("input").addEventListener("input", (event) => search(box, event.target.value));
}
