// Small comforts for every page. Each page works without them.

/** Tells the server the browser's zone, and redraws a page that had to assume another. */
function shareZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const secure = location.protocol === "https:";
  const cookie = `${secure ? "__Host-" : ""}berth_zone=${zone}`;
  const stored = () => document.cookie.split("; ").includes(cookie);
  if (stored()) return;
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax${secure ? "; secure" : ""}`;
  const assumed = document.body.dataset.assumedZone;
  if (assumed && assumed !== zone && stored()) location.reload();
}

/** @param {EventTarget | null} kept what the open menu must contain to stay open */
function closeMenus(kept) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!(kept instanceof Node && menu.contains(kept))) menu.removeAttribute("open");
  }
}

/** Gives cells their headings, so that the stylesheet can stack a wide table's rows on a phone. */
function labelCells() {
  for (const table of document.querySelectorAll("table")) {
    const headings = [...table.tHead?.rows[0].cells ?? []].map((cell) => cell.textContent ?? "");
    if (headings.length < 3 || table.closest(".stacks, .labelled")) continue;
    table.classList.add("labelled");
    for (const cell of table.querySelectorAll("td")) {
      if (cell.cellIndex > 0 && cell.parentElement?.childElementCount === headings.length) cell.dataset.heading = headings[cell.cellIndex];
    }
  }
}

shareZone();
labelCells();
document.addEventListener("htmx:afterSettle", labelCells);
document.addEventListener("click", (event) => closeMenus(event.target));
document.querySelector("[data-print]")?.addEventListener("click", () => print());
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  /** @type {HTMLElement | null} */ (document.querySelector("details.menu[open] > summary"))?.focus();
  closeMenus(null);
});
document.addEventListener("focusin", ({ target }) => {
  if (target instanceof HTMLInputElement && target.readOnly) target.select();
});
document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.copy) return;
  const text = document.getElementById(target.dataset.copy);
  if (!text) return;
  getSelection()?.selectAllChildren(text);
  // Without https there is no clipboard, and the text is left selected.
  await navigator.clipboard?.writeText(text.textContent ?? "");
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
});
