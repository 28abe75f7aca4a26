// Shows a card for the booking that is pointed at or has the focus, since a short one has no room for its name.

const card = /** @type {HTMLElement} */ (document.getElementById("peek"));
const margin = 8;

/** @param {HTMLElement} bar @param {string[]} lines the name first @param {number} [x] of the pointer */
function show(bar, lines, x) {
  card.replaceChildren(...lines.map((textContent, i) => Object.assign(document.createElement(i ? "div" : "strong"), { textContent })));
  card.hidden = false;
  const { left, top, bottom } = bar.getBoundingClientRect();
  const fitsAbove = top > card.offsetHeight + 2 * margin;
  card.style.left = `${Math.max(margin, Math.min(x ?? left, innerWidth - card.offsetWidth - 3 * margin))}px`;
  card.style.top = `${fitsAbove ? top - card.offsetHeight - margin : bottom + margin}px`;
}

function hide() {
  card.hidden = true;
}

/** @param {HTMLElement} bar @param {string[]} lines the name first */
export function peekAt(bar, lines) {
  bar.addEventListener("pointerenter", ({ buttons, clientX }) => buttons === 0 && show(bar, lines, clientX));
  // The browser may yet scroll the bar into view.
  bar.addEventListener("focus", () => requestAnimationFrame(() => show(bar, lines)));
  for (const leaving of ["pointerleave", "pointerdown", "blur"]) bar.addEventListener(leaving, hide);
}

addEventListener("wheel", hide, { passive: true });
addEventListener("keydown", ({ key }) => key === "Escape" && hide());
