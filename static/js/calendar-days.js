// The timeline holds seven days and shows fewer. This keeps the heading and the arrows true to those in view.

const day = 24 * 60 * 60 * 1000;
const dates = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "long", year: "numeric", timeZone: "UTC" });

/** @param {string} selector of a link @param {number} date @param {number} zoom */
function leadTo(selector, date, zoom) {
  const link = /** @type {HTMLAnchorElement} */ (document.querySelector(selector));
  const address = new URL(link.href);
  address.searchParams.set("date", new Date(date).toISOString().slice(0, 10));
  address.searchParams.set("zoom", String(zoom));
  link.href = address.href;
}

/** @param {HTMLElement} grid @param {string} firstDate of the seven @param {number} zoom how many days fit */
export function showDaysInView(grid, firstDate, zoom) {
  const pane = /** @type {HTMLElement} */ (grid.querySelector(".ec-main"));
  const heading = /** @type {HTMLElement} */ (document.querySelector("main h1"));
  const update = () => {
    const labels = grid.querySelector(".ec-row-head")?.clientWidth ?? 0;
    const daysPerPixel = 7 / (pane.scrollWidth - labels);
    // A sliver of a day does not count.
    const [first, last] = [pane.scrollLeft * daysPerPixel + 0.05, (pane.scrollLeft + pane.clientWidth - labels) * daysPerPixel - 0.05]
      .map((days) => Date.parse(firstDate) + Math.min(6, Math.floor(days)) * day);
    heading.textContent = dates.formatRange(first, last);
    leadTo("a[rel=prev]", first - zoom * day, zoom);
    leadTo("a[rel=next]", first + zoom * day, zoom);
  };
  pane.addEventListener("scroll", update, { passive: true });
  update();
}
