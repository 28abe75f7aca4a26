// Draws the calendar's grid from the data in the page (views/calendar_grid.go).
// Every time here is a reading of the viewer's clock; the server knows the zone.

import { goTo, proposeChange } from "./change.js";
import { showDaysInView } from "./calendar-days.js";
import { barHeight, grownHeight } from "./calendar-heights.js";
import { peekAt } from "./calendar-peek.js";

/**
 * @typedef {{ site: string, name: string, size: string, detail: string, what: string }} Row
 * @typedef {{ start: string, end: string, kind: string, title: string, detail: string, brief: string, when: string,
 *   rows: number[], percents: number[], chosen?: boolean, link?: string, flexible?: boolean, movable?: boolean, resizable?: boolean }} Entry
 * @typedef {{ view: "timeline" | "week" | "month", date: string, now: string, offset: string, zoom: number, from: string,
 *   what: string, rows: Row[], events: Entry[], shut: Entry[] }} Data
 */

const day = 24 * 60 * 60 * 1000;
const kinds = ["closed", "mine", "ours", "busy"];
const grid = /** @type {HTMLElement} */ (document.getElementById("grid"));
/** @type {Data} */
const data = JSON.parse(document.getElementById("grid-data")?.textContent ?? "");

const slotHours = data.zoom > 4 ? 6 : data.zoom;
const shownHours = data.zoom * 24;
const rowLabelsWidth = 190;
const grown = data.view === "timeline" ? data.rows.map((_, row) => grownHeight(data.events, row)) : [];

const views = {
  timeline: {
    view: "resourceTimelineWeek", duration: { days: 7 },
    slotDuration: { hours: slotHours }, slotLabelInterval: { hours: data.zoom === 1 ? 2 : 6 }, snapDuration: { minutes: Math.min(60, Math.ceil(slotHours / 2) * 15) },
    scrollTime: { hours: data.zoom < 7 ? Math.max(0, Number(data.from.slice(11, 13)) - 2 * data.zoom) : 0 },
    dayHeaderFormat: { weekday: "short", day: "numeric", month: "short" },
  },
  week: {
    view: "timeGridWeek", slotHeight: 14, slotEventOverlap: false, allDayContent: "Longer",
    dayHeaderFormat: { weekday: "short", day: "numeric" },
  },
  month: { view: "dayGridMonth", height: "46rem", dayMaxEvents: true },
};

/** @param {string} tag @param {string} textContent */
const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

/** @param {string} reading */
const milliseconds = (reading) => Date.parse(`${reading}Z`);

/** @param {string} reading @param {EventCalendar.Duration} by */
function shifted(reading, by) {
  return new Date(milliseconds(reading) + by.days * day + by.seconds * 1000).toISOString().slice(0, 16);
}

/** @param {Entry} entry */
function toEvent(entry) {
  return {
    start: entry.start, end: entry.end, resourceIds: entry.rows, extendedProps: entry,
    allDay: data.view === "week" && milliseconds(entry.end) - milliseconds(entry.start) >= day,
    startEditable: Boolean(entry.movable), durationEditable: Boolean(entry.resizable),
    classNames: ["entry", entry.kind, ...(entry.flexible ? ["flexible"] : []), ...(entry.chosen ? ["chosen"] : [])],
  };
}

/** On the timeline an entry has a bar on each of its rows, as tall as its share there. @param {Entry} entry */
function toEvents(entry) {
  const event = toEvent(entry);
  if (data.view !== "timeline") return [event];
  return entry.rows.map((row, i) => ({ ...event, resourceIds: [row], styles: [`--height: ${barHeight(entry.percents[i], grown[row])}rem`] }));
}

/** The rows, under a heading for each site. */
function sites() {
  /** @type {{ id: string, title: string, children: { id: number }[] }[]} */
  const all = [];
  data.rows.forEach(({ site }, id) => {
    if (all.at(-1)?.title !== site) all.push({ id: `site-${id}`, title: site, children: [] });
    all.at(-1)?.children.push({ id });
  });
  return all;
}

/** A time at which a pool is closed. @param {Entry} entry */
function toShade(entry) {
  return { start: entry.start, end: entry.end, resourceIds: entry.rows, extendedProps: entry, display: "background", classNames: ["shut"] };
}

/** @param {{ event: EventCalendar.Event<Entry>, timeText: string }} info */
function eventContent({ event: { extendedProps: entry }, timeText }) {
  if (entry.kind === "") return { domNodes: [] }; // Shading.
  if (!entry.kind) return { domNodes: [element("span", timeText)] }; // A selection being dragged out.
  const label = element("span", ` ${shownDetail(entry)}`);
  label.prepend(element("b", entry.title));
  return { domNodes: [label] };
}

/** The timeline's row already says where a booking is. @param {Entry} entry */
function shownDetail(entry) {
  return data.view === "timeline" ? entry.brief : entry.detail;
}

/** Only bookings that lead somewhere are stops for the keyboard. @param {{ el: HTMLElement, event: EventCalendar.Event<Entry> }} info */
function describe({ el, event: { extendedProps: entry } }) {
  if (!entry.kind) return;
  peekAt(el, [entry.title, entry.when, entry.detail]);
  if (entry.link) {
    // Voice control needs the name to begin with the words that are shown.
    const words = new Set([entry.title, shownDetail(entry), entry.when, entry.detail]);
    el.setAttribute("aria-label", [...words].filter(Boolean).join(", "));
    return;
  }
  el.removeAttribute("role");
  el.removeAttribute("tabindex");
}

/** @param {{ resource: { id: string, title: string } }} info */
function resourceLabelContent({ resource }) {
  const row = data.rows[Number(resource.id)];
  if (!row) return { domNodes: [element("strong", resource.title)] };
  const label = Object.assign(element("div", ""), { className: "row-label" });
  label.append(element("b", row.name), element("span", ` ${row.size}`), element("div", row.detail));
  label.style.minHeight = `${grown[Number(resource.id)]}rem`;
  return { domNodes: [label] };
}

/** A drag changes the time alone: which hosts serve it is Berth's choice. @param {EventCalendar.Change<Entry>} change */
function retime({ event, oldEvent, delta, endDelta, revert }) {
  const entry = event.extendedProps;
  const by = delta ?? endDelta;
  if (!by || (by.days === 0 && by.seconds === 0) || event.allDay !== oldEvent.allDay) return revert();
  const query = new URLSearchParams(delta ? { start: shifted(entry.start, by) } : { end: shifted(entry.end, by) });
  proposeChange(`${entry.link}/change?${query}`, revert);
}

/** @param {EventCalendar.Selection} selection */
function book({ startStr, endStr, resource }) {
  const query = new URLSearchParams({ what: data.rows[Number(resource?.id.replace("site-", ""))]?.what ?? data.what });
  if (startStr.slice(0, 19) < data.now) query.set("when", "soon");
  else query.set("start", startStr.slice(0, 16));
  if (endStr.slice(0, 19) > data.now) query.set("end", endStr.slice(0, 16));
  goTo(`/book?${query}`);
}

/** Keeps the grid where it was across the reload that follows a change. */
function keepScroll() {
  const key = `scroll ${data.view} ${data.date}`;
  const pane = () => grid.querySelector(".ec-main");
  const saved = sessionStorage.getItem(key);
  sessionStorage.removeItem(key);
  if (saved) requestAnimationFrame(() => pane()?.scrollTo(JSON.parse(saved)));
  addEventListener("pagehide", () => {
    if (document.getElementById("outcome")) sessionStorage.setItem(key, JSON.stringify({ left: pane()?.scrollLeft, top: pane()?.scrollTop }));
  });
}

/** The library calls its grid a table, whose rows it does not give. Screen readers do better with the bookings alone. */
function mendRoles() {
  for (const part of grid.querySelectorAll("[role]:not([role=button])")) {
    for (const name of ["role", "aria-colindex", "aria-colspan"]) part.removeAttribute(name);
  }
  grid.querySelector(".ec-main")?.setAttribute("tabindex", "0");
}

function draw() {
  /** @param {EventCalendar.Event<Entry>} event */
  const rank = (event) => kinds.indexOf(event.extendedProps.kind);
  // The month is laid out from left to right, so bars overlap unless earlier days come first.
  /** @param {EventCalendar.Event<Entry>} event */
  const firstDay = (event) => new Date(Number(event.start)).setHours(0, 0, 0, 0);
  EventCalendar.create(grid, {
    date: data.date, timeZone: data.offset, locale: "en-GB", firstDay: 1, nowIndicator: true,
    headerToolbar: { start: "", center: "", end: "" },
    slotLabelFormat: { hour: "2-digit", minute: "2-digit" },
    resources: data.view === "timeline" ? sites() : data.rows.map((_, id) => ({ id })), resourceLabelContent,
    events: [...data.events.flatMap(toEvents), ...data.shut.map(toShade)], eventContent, eventDidMount: describe,
    /** @type {(a: EventCalendar.Event<Entry>, b: EventCalendar.Event<Entry>) => number} */
    eventOrder: (a, b) => (data.view === "month" ? firstDay(a) - firstDay(b) || rank(a) - rank(b) : 0) || Number(a.start) - Number(b.start),
    /** @param {{ event: EventCalendar.Event<Entry> }} info */
    eventClick: ({ event }) => event.extendedProps.link && location.assign(event.extendedProps.link),
    eventDrop: retime, eventResize: retime, selectable: data.what !== "", select: book,
    slotWidth: Math.floor((grid.clientWidth - rowLabelsWidth) / (shownHours / slotHours)),
    ...views[data.view],
  });
  requestAnimationFrame(mendRoles);
  keepScroll();
  if (data.view === "timeline") requestAnimationFrame(() => showDaysInView(grid, data.date, data.zoom));
}

// The stylesheet shows the agenda instead on a narrow screen, where the grid cannot be measured.
const wide = matchMedia("(width >= 56rem)");
if (wide.matches) draw();
else wide.addEventListener("change", draw, { once: true });
