// Sends files to a folder at a site, one by one, and shows how that is going.

/**
 * @param {string} address
 * @param {Record<string, string | File>} fields
 * @param {(sent: number) => void} [onProgress]
 * @returns {Promise<XMLHttpRequest>}
 */
function post(address, fields, onProgress) {
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) data.append(name, value);
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", address);
    if (onProgress) request.upload.addEventListener("progress", ({ loaded }) => onProgress(loaded));
    request.addEventListener("loadend", () => resolve(request));
    request.send(data);
  });
}

/** @param {XMLHttpRequest} answer */
function reason(answer) {
  if (answer.status === 0) return "The connection broke. Send it again.";
  return answer.getResponseHeader("Content-Type")?.startsWith("text/plain") ? answer.responseText : "Reload this page, and send it again.";
}

/**
 * Stops at the first file that fails, and says why.
 * @param {File[]} files
 * @param {string} address the folder's page
 * @param {Element} within has the progress bar and the line of news
 * @param {(name: string) => boolean} mayReplace
 * @returns {Promise<boolean>} whether none failed
 */
export async function transfer(files, address, within, mayReplace) {
  const bar = /** @type {HTMLProgressElement} */ (within.querySelector("progress"));
  const news = /** @type {HTMLElement} */ (within.querySelector("[data-news]"));
  bar.max = files.reduce((sum, file) => sum + file.size, 1);
  bar.value = 0;
  bar.hidden = false;
  for (const file of files) {
    const before = bar.value;
    news.textContent = `Sending “${file.name}”…`;
    let answer = await post(address, { check: file.name });
    const isThere = answer.status === 412;
    if (isThere && !mayReplace(file.name)) continue;
    if (isThere || answer.status === 204) {
      answer = await post(address, { name: file.name, replace: isThere ? "on" : "", file }, (sent) => (bar.value = before + sent));
    }
    if (answer.status !== 204) {
      bar.hidden = true;
      news.textContent = `“${file.name}” was not stored. ${reason(answer)}`;
      return false;
    }
  }
  bar.hidden = true;
  news.textContent = "";
  return true;
}
