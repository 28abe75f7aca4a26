// Takes a drag on the calendar to the page that prices a change, and shows its answer.

const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("change"));

/** Gives a page's text. If Berth cannot be reached it says so, and gives null. @param {string} address */
async function read(address) {
  try {
    return await (await fetch(address)).text();
  } catch {
    dialog.firstElementChild?.replaceChildren(
      Object.assign(document.createElement("h1"), { id: "outcome-title", textContent: "Berth cannot be reached" }),
      Object.assign(document.createElement("p"), { textContent: "Nothing was changed. Check your connection, and then drag again." }),
    );
    dialog.showModal();
    return null;
  }
}

/** Leaves the calendar only if Berth answers, since the browser's error page would lose the place. @param {string} address */
export async function goTo(address) {
  if (await read("/healthz") !== null) location.assign(address);
}

/**
 * Makes a harmless change at once. Any other snaps back, and a dialog gives its
 * price, or what is short and what would work.
 *
 * @param {string} address of the page that prices the change
 * @param {() => void} snapBack
 */
export async function proposeChange(address, snapBack) {
  const text = await read(address);
  if (text === null) {
    snapBack();
    return;
  }
  const outcome = new DOMParser().parseFromString(text, "text/html").getElementById("outcome");
  if (!outcome) {
    snapBack();
    location.assign(address); // Signed out, or some other fault: the page itself will say.
    return;
  }
  dialog.firstElementChild?.replaceChildren(outcome);
  for (const form of outcome.querySelectorAll("form")) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "calendar", value: location.search.slice(1) }));
  }
  if (outcome.hasAttribute("data-harmless")) {
    outcome.querySelector("form")?.submit();
    return;
  }
  snapBack();
  dialog.showModal();
}
