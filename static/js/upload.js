// Shows an upload's progress, and has the other fields checked before the file is sent. The form works without it.

/**
 * @param {HTMLFormElement} form
 * @param {FormData} data
 * @param {(event: ProgressEvent) => void} [onProgress]
 * @returns {Promise<XMLHttpRequest>}
 */
function send(form, data, onProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.responseType = "document";
    if (onProgress) request.upload.addEventListener("progress", onProgress);
    request.addEventListener("loadend", () => resolve(request));
    request.send(data);
  });
}

/**
 * The fields in their order, with the file last, or left out for the check.
 * @param {HTMLFormElement} form
 * @param {"check" | "send"} step
 */
function fields(form, step) {
  const data = new FormData();
  data.append("script", step);
  for (const [name, value] of new FormData(form)) {
    if (step === "send" || !(value instanceof File)) data.append(name, value);
  }
  return data;
}

/** @param {HTMLFormElement} form @param {HTMLInputElement} file */
async function upload(form, file) {
  const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
  const bar = /** @type {HTMLProgressElement} */ (form.querySelector("progress"));
  const news = /** @type {HTMLElement} */ (form.querySelector("[data-news]"));
  button.disabled = true;
  let answer = await send(form, fields(form, "check"));
  if (answer.status === 204) {
    for (const mended of form.querySelectorAll(".notice, .error")) mended.remove();
    for (const field of form.querySelectorAll("[aria-invalid]")) field.removeAttribute("aria-invalid");
    bar.hidden = false;
    answer = await send(form, fields(form, "send"), ({ loaded, total }) => {
      bar.value = loaded / total;
      news.textContent = loaded < total ? `${Math.floor(100 * bar.value)} % sent` : "Checking the file…";
    });
  }
  const page = answer.responseXML?.querySelector("main");
  if (answer.status === 204) {
    location.assign(answer.getResponseHeader("Location") ?? "/images");
  } else if (page) {
    const chosen = /** @type {HTMLInputElement | null} */ (page.querySelector("input[type=file]"));
    document.querySelector("main")?.replaceWith(page);
    if (chosen) chosen.files = file.files;
    page.focus();
    scrollTo(0, 0);
  } else {
    news.textContent = "The connection broke, so nothing was added. Send it again.";
    button.disabled = false;
  }
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const file = /** @type {HTMLInputElement | null} */ (form.querySelector("input[type=file]"));
  if (!file?.files?.length) return;
  event.preventDefault();
  upload(form, file);
});
