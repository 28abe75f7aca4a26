// Keeps slots from being booked once the form no longer asks for them, and shows the fields of the chosen application.

const form = document.querySelector("form#ask");
const alwaysPosts = form?.getAttribute("method") === "post";
const application = form?.querySelector("select#application");

/** Fields that name no application are for any. */
function showApplicationFields() {
  const chosen = application instanceof HTMLSelectElement ? application.value : "";
  for (const fields of document.querySelectorAll("[data-application]")) {
    const own = fields.getAttribute("data-application");
    fields.toggleAttribute("hidden", own ? own !== chosen : !chosen);
  }
}

showApplicationFields();
form?.addEventListener("input", ({ target }) => {
  showApplicationFields();
  // The answer has whatever is still wrong with it.
  if (target instanceof Element && form.hasAttribute("hx-post")) {
    target.removeAttribute("aria-invalid");
    target.parentElement?.querySelector(".error")?.replaceChildren();
  }
  const answer = document.getElementById("answer");
  if (!answer?.querySelector(".slot, .ways form")) return;
  answer.inert = true;
  if (!("htmx" in window)) document.getElementById("find")?.classList.add("primary");
});

// A script's #SBATCH lines are read by the server, which says what they fill in.
document.addEventListener("htmx:oobAfterSwap", () => {
  for (const [name, value] of new URLSearchParams(document.getElementById("script-notes")?.dataset.fill)) {
    const field = form?.querySelector(`[name="${name}"]`);
    if (field instanceof HTMLInputElement || field instanceof HTMLSelectElement) field.value = value;
  }
});

// The same question again leads to the same address, where a browser would only scroll.
addEventListener("submit", ({ target, submitter }) => {
  if (target !== form || !(target instanceof HTMLFormElement) || alwaysPosts) return;
  // Scripts and user data may hold secrets, which an address would leave in the history.
  target.method = Array.from(target.querySelectorAll("textarea")).some((text) => text.value) ? "post" : "get";
  if (target.method === "post") return;
  const query = new URLSearchParams(Array.from(new FormData(target, submitter), ([name, value]) => [name, String(value)]));
  if (`?${query}` === location.search) setTimeout(() => location.reload());
});
