// Follows a run's log. It only adds to what is shown, so that a reader who has scrolled up or selected some lines is left alone.

/** The most that is asked for at first, in bytes. */
const FIRST = 256 * 1024;
/** The most that one look may add. Beyond that, a reader at the end is taken straight to the new end. */
const MOST = 4 * 1024 * 1024;

class Follower {
  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
    this.text = /** @type {HTMLElement} */ (box.querySelector("samp"));
    /** Where the next byte is, and how many are shown. */
    this.at = 0;
    this.shown = 0;
    this.decoder = new TextDecoder();
  }

  atEnd() {
    return this.box.scrollHeight - this.box.scrollTop - this.box.clientHeight < 8;
  }

  /** @returns {Promise<boolean>} whether there may be more */
  async look() {
    const afresh = this.at === 0 || (this.shown > MOST && this.atEnd());
    // A range that begins at the end would be an error, so the last byte is read again.
    const range = afresh ? `-${FIRST}` : `${this.at - 1}-${this.at + MOST}`;
    const answer = await fetch(this.box.dataset.log ?? "", { headers: { Range: `bytes=${range}` }, redirect: "manual" });
    if (answer.status === 416) this.at = 0;
    if (!answer.ok) return answer.status === 416 || answer.status >= 429;
    const onlyEnd = answer.headers.get("Berth-Only-End") === "true";
    const bytes = new Uint8Array(await answer.arrayBuffer());
    const [, from = "0", size = "0"] = answer.headers.get("Content-Range")?.match(/(\d+)-\d+\/(\d+)/) ?? [];
    const following = this.atEnd();
    if (afresh && bytes.length > 0) this.replace(bytes, Number(from) > 0);
    else if (bytes.length > 1) this.add(bytes.subarray(1));
    this.at = onlyEnd ? 0 : Number(from) + bytes.length;
    if (following) this.box.scrollTop = this.box.scrollHeight;
    return answer.headers.get("Berth-Over") !== "true" || (!onlyEnd && this.at < Number(size));
  }

  /** @param {Uint8Array} bytes @param {boolean} cut */
  replace(bytes, cut) {
    this.decoder = new TextDecoder();
    const text = (cut ? "[Earlier lines are in the download.]\n" : "") + this.decoder.decode(cut ? bytes.subarray(bytes.indexOf(10) + 1) : bytes, { stream: true });
    if (text !== this.text.textContent) this.text.textContent = text;
    this.shown = bytes.length;
  }

  /** @param {Uint8Array} bytes */
  add(bytes) {
    this.text.append(this.decoder.decode(bytes, { stream: true }));
    this.shown += bytes.length;
  }

  async follow() {
    this.box.scrollTop = this.box.scrollHeight;
    let more = true;
    while (more && this.box.isConnected) {
      const waiting = document.hidden || (this.shown > 4 * MOST && !this.atEnd());
      if (!waiting) more = await this.look().catch(() => true);
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

/** @type {WeakSet<Element>} */
const followed = new WeakSet();
/** @type {Map<Element, number>} */
const scrolled = new Map();

function followAll() {
  for (const box of document.querySelectorAll("pre[data-log]")) {
    if (box instanceof HTMLElement && !followed.has(box)) {
      followed.add(box);
      new Follower(box).follow();
    }
  }
}

// A box is kept when the page around it is replaced, but moving it can lose its place.
document.addEventListener("htmx:beforeSwap", () => {
  scrolled.clear();
  for (const box of document.querySelectorAll("pre[data-log]")) scrolled.set(box, box.scrollTop);
});
for (const name of ["htmx:afterSwap", "htmx:oobAfterSwap"]) {
  document.addEventListener(name, () => {
    for (const [box, top] of scrolled) box.scrollTop = top;
    followAll();
  });
}
followAll();
