// Sortable tables. All rows are sorted, and only the first are drawn, so ten thousand cost little.

import { byId, html } from "./dom.js";
import { catchUp, count, rate, size, span, time } from "./words.js";

const ROWS_DRAWN = 50;
const FILE_STATES = [
  ["loaded", "loaded"],
  ["last_good", "✕ last good version"],
  ["not_running", "✕ not running"],
];
const ALPHABET = new Intl.Collator("en", { numeric: true });

const getter = (field) => (typeof field === "string" ? (row) => row[field] : field);
const text = (label, field) => ({ label, value: getter(field), show: String, numeric: false });
const number = (label, field, show = count) => ({ label, value: getter(field), show, numeric: true });
const spanIfAny = (seconds) => (seconds === Infinity ? "–" : span(seconds));
const shareRead = ({ rows, estimatedRows }) => (estimatedRows === null ? -1 : rows / estimatedRows);

/** Fills that section, and returns the function that gives it rows. The first column is what a search looks in. */
function table(id, title, sortedBy, columns) {
  let rows = [];
  let order = columns.find((column) => column.label === sortedBy);
  let descending = order.numeric;
  const cell = (tag, column, content) => html(tag, column.numeric ? { class: "number" } : {}, content);
  const body = html("tbody", {});
  const rest = html("p", { class: "quiet" });
  const search = html("input", { type: "search", placeholder: "Find by name", "aria-label": `Find in ${title}` });
  const headings = columns.map((column) => {
    const button = html("button", { type: "button" }, column.label);
    button.addEventListener("click", () => {
      descending = column === order ? !descending : column.numeric;
      order = column;
      draw();
    });
    return cell("th", column, button);
  });

  function draw() {
    const wanted = search.value.toLowerCase();
    const compare = order.numeric ? (a, b) => (a > b) - (a < b) : ALPHABET.compare;
    const found = rows
      .filter((row) => columns[0].value(row).toLowerCase().includes(wanted))
      .sort((a, b) => (descending ? -1 : 1) * compare(order.value(a), order.value(b)));
    const line = (row) => html("tr", {}, columns.map((column) => cell("td", column, column.show(column.value(row)))));
    body.replaceChildren(...found.slice(0, ROWS_DRAWN).map(line));
    headings.forEach((heading, i) =>
      heading.setAttribute("aria-sort", columns[i] !== order ? "none" : descending ? "descending" : "ascending"),
    );
    rest.textContent = `${count(body.childElementCount)} of ${count(rows.length)} are shown. Sort or search for the others.`;
    rest.hidden = body.childElementCount === rows.length;
    search.hidden = rows.length <= ROWS_DRAWN && wanted === "";
    byId(id).hidden = rows.length === 0;
  }

  search.addEventListener("input", draw);
  byId(id).append(
    html("div", { class: "bar" }, html("h2", {}, title), search),
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)),
    rest,
  );
  return (next) => {
    rows = next;
    draw();
  };
}

export const showRules = table("rules", "Rules", "Cost", [
  text("Rule", "name"),
  text("Owner", "owner"),
  text("Sink", "sink"),
  number("Cost", (rule) => rule.costNs / 1e6, time),
  number("Evaluations", "evaluations"),
  number("Matches", "matches"),
  number("Errors", "errors"),
  number("Null keys", "nullKeys"),
  number("State", (rule) => Number(rule.suspended), (suspended) => (suspended ? "✕ suspended" : "running")),
]);

export const showSnapshots = table("snapshots", "Snapshots", "Rows read", [
  text("Table", "table"),
  text("Source", "source"),
  text("State", "state"),
  number("Rows read", "rows"),
  number("Share", shareRead, (share) => (share < 0 ? "–" : `about ${Math.floor(100 * share)}%`)),
  number("Time left", (snapshot) => snapshot.secondsLeft ?? Infinity, spanIfAny),
]);

const resyncNote = ({ state, rule, problem }) =>
  state === "removed" ? `Its keys stay until millrace purge CONFIG --rule ${rule}` : problem;

export const showResyncs = table("resyncs", "Resyncs", "Time left", [
  text("Rule", "rule"),
  text("Sink", "sink"),
  text("Table", "table"),
  text("State", (resync) => resync.state.replace("_", " ")),
  text("Cause", "cause"),
  number("Rows done", "rows"),
  number("Time left", (resync) => resync.secondsLeft ?? Infinity, spanIfAny),
  text("Problem", resyncNote),
]);

function reconciliationState({ state, stalled, failing, mutedUntil }) {
  if (state !== "running") return state;
  if (failing.length > 0) return `cannot evaluate ${failing.map((why) => why.split(":")[0]).join(", ")}`;
  if (stalled.length > 0) return `waits for ${stalled.join(", ")}`;
  return mutedUntil === "" ? state : `muted until ${mutedUntil}`;
}

export const showRuleFiles = table("rule-files", "Rule files", "State", [
  text("File", "name"),
  text("Owner", "owner"),
  number("State", (file) => FILE_STATES.findIndex(([state]) => state === file.state), (rank) => FILE_STATES[rank][1]),
  number("Rules", "rules"),
  number("Reconciliations", "reconciliations"),
  text("Problem", (file) => file.problems[0] ?? ""),
]);

export const showReconciliations = table("reconciliations", "Reconciliations", "Open alerts", [
  text("Name", "name"),
  text("Owner", "owner"),
  text("State", reconciliationState),
  number("Open alerts", "openAlerts"),
  number("Open windows", "open"),
  number("Matched", "matched"),
  number("Missing", "missing"),
  number("Mismatched", "mismatched"),
  number("Duplicate", "duplicate"),
  number("Unjudged", "unjudged"),
  number("Resolved", "resolved"),
  number("Match p99", (each) => each.timeToMatch.p99Ms, time),
  number("Lag", "lagMs", time),
  number("Dead letters", "deadLetters"),
]);

export const showSources = table("sources", "Sources", "Lag", [
  text("Source", "name"),
  text("State", "state"),
  number("Lag", "lagMs", time),
  number("Time to catch up", (source) => source.catchUpSeconds ?? Infinity, (s) => catchUp(s === Infinity ? null : s)),
  number("Changes/s", "changesPerSecond", rate),
  number("Journal", (source) => source.journal?.sizeBytes ?? 0, size),
  number("Room for", (source) => source.journal?.secondsLeft ?? Infinity, spanIfAny),
  text("Problem", "problem"),
]);
