// A link to a system opens it.
function openTarget(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

document.addEventListener("click", (event) => openTarget(event.target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => openTarget(location.hash));
openTarget(location.hash);
