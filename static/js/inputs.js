// Uploads the files that are chosen as a run's inputs to its site, and lists them in the form.

import { transfer } from "./transfer.js";

/** @param {HTMLInputElement} picker */
async function upload(picker) {
  const form = /** @type {HTMLFormElement} */ (picker.form);
  const fields = /** @type {HTMLElement} */ (picker.closest("#input-files"));
  const list = /** @type {HTMLTextAreaElement} */ (form.querySelector("textarea[name=inputs]"));
  const what = /** @type {HTMLSelectElement} */ (form.querySelector("select[name=what]"));
  const news = /** @type {HTMLElement} */ (fields.querySelector("[data-news]"));
  const files = [...(picker.files ?? [])];
  picker.value = "";
  // The site that the form names, or else the one that the offer has chosen.
  const site = what.value.split("/")[1] || document.querySelector("#answer [data-site]")?.getAttribute("data-site");
  if (!site || files.some((file) => /[\r\n]/.test(file.name))) {
    news.textContent = site ? "A name here cannot have a line break. Rename the file." : "Choose a site first, since the files are sent there.";
    return;
  }
  const folder = `${picker.dataset.folder}/${new Date().toISOString().slice(0, 10)}-${Math.random().toString(36).slice(2, 10)}`;
  document.getElementById("answer")?.setAttribute("inert", "");
  if (await transfer(files, `/files/${site}?${new URLSearchParams({ path: folder })}`, fields, () => false)) {
    const kept = list.value.split("\n").filter((line) => line && !files.some((file) => `/${line}`.endsWith(`/${file.name}`)));
    list.value = [...kept, ...files.map((file) => `${folder}/${file.name}`)].join("\n");
    if (!what.value.includes("/")) what.value = `hosts/${site}`;
  }
  list.dispatchEvent(new Event("input", { bubbles: true }));
}

const picker = document.getElementById("input-picker");
if (picker instanceof HTMLInputElement) {
  picker.parentElement?.removeAttribute("hidden");
  picker.addEventListener("input", (event) => event.stopPropagation());
  picker.addEventListener("change", () => upload(picker));
}
