// Shows an upload's progress, and asks before a file is replaced. The form works without it.

import { transfer } from "./transfer.js";

const form = /** @type {HTMLFormElement} */ (document.getElementById("upload"));
const chosen = /** @type {HTMLInputElement} */ (form.querySelector("input[type=file]"));
const always = /** @type {HTMLInputElement} */ (form.querySelector("input[name=replace]"));
const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));

/** @param {string} name */
function mayReplace(name) {
  return always.checked || confirm(`“${name}” is already in this folder. Replace it?`);
}

form.addEventListener("submit", async (event) => {
  if (!chosen.files?.length) return;
  event.preventDefault();
  button.disabled = true;
  if (await transfer([...chosen.files], form.action, form, mayReplace)) location.assign(form.action);
  button.disabled = false;
});
