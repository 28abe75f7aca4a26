// Scales the timeline's rows, so that a bar's height is its share of its row. Heights are in rem.

/** @typedef {{ start: string, end: string, rows: number[], percents: number[] }} Bar */

const oneLine = 1.125;
const usualRow = 3.375;
const tallestRow = 10;

/** @param {Bar[]} bars */
function mostAtOnce(bars) {
  const steps = bars.flatMap((bar) => [{ at: bar.start, by: 1 }, { at: bar.end, by: -1 }]);
  steps.sort((a, b) => a.at.localeCompare(b.at) || a.by - b.by);
  let now = 0;
  return steps.reduce((most, { by }) => Math.max(most, (now += by)), 0);
}

/**
 * The height of all of a row, or 0 if the usual one will do. No bar is lower than a line of text,
 * so a stack of small bars would look fuller than it is unless its row grows.
 * @param {Bar[]} all @param {number} row
 */
export function grownHeight(all, row) {
  const bars = all.filter((bar) => bar.rows.includes(row));
  if (mostAtOnce(bars) * oneLine <= usualRow) return 0;
  const smallest = bars.reduce((least, bar) => Math.min(least, bar.percents[bar.rows.indexOf(row)]), 100);
  return Math.max(usualRow, Math.min(tallestRow, (100 * oneLine) / smallest));
}

/** @param {number} percent @param {number} grown */
export const barHeight = (percent, grown) => Math.max(oneLine, ((grown || usualRow) * percent) / 100);
