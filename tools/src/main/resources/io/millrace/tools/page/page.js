// Asks for the status, again and again, and shows it.

import { drawLatency } from "./chart.js";
import { byId, figure, html, setText } from "./dom.js";
import { SOURCES_DRAWN, drawFlow, sum } from "./flow.js";
import { showReconciliations, showResyncs, showRuleFiles, showRules, showSnapshots, showSources } from "./tables.js";
import { SIGNS, clock, count } from "./words.js";

const INTERVAL_MS = 1000;
const HIDDEN_INTERVAL_MS = 15000;
const PATIENCE_MS = 6000;
const UNAVAILABLE = 503;

let shown = null;
let askedAt = -Infinity;

function showTotals({ audit, lanes, reconciliations, rules, snapshots }) {
  byId("totals").replaceChildren(
    figure("dead letters", count(sum([...lanes, ...reconciliations], "deadLetters"))),
    figure("open alerts", count(sum(reconciliations, "openAlerts"))),
    figure("rule errors since the start", count(sum(rules, "errors"))),
    figure("snapshots under way", count(snapshots.length)),
    figure(
      "sampled keys found right",
      audit.shareRight === null ? "–" : `${Math.floor(audit.shareRight * 10000) / 100}%`,
    ),
  );
}

function show(status) {
  const { level, headline, reasons } = status.verdict;
  document.querySelector("main").hidden = false;
  setText(byId("name"), status.name);
  const role = status.role === "active" && status.active !== "" ? `Active instance ${status.active} · ` : "";
  setText(byId("taken"), `${role}as of ${clock(status.atMs)}`);
  byId("verdict").className = level;
  setText(byId("sign"), SIGNS[level]);
  setText(byId("headline"), headline);
  if (reasons.join() !== shown?.verdict.reasons.join()) {
    byId("reasons").replaceChildren(...reasons.map((reason) => html("li", {}, reason)));
  }
  byId("details").hidden = status.role === "standby";
  drawFlow(byId("flow"), status);
  showTotals(status);
  drawLatency(status.lanes);
  showResyncs(status.resyncs);
  showSnapshots(status.snapshots);
  showReconciliations(status.reconciliations);
  showRules(status.rules);
  showRuleFiles(status.ruleFiles);
  showSources(status.sources.length > SOURCES_DRAWN ? status.sources : []);
  shown = status;
}

function showContact(problem) {
  const since = shown === null ? "" : ` What follows is from ${clock(shown.atMs)}, and may no longer be true.`;
  setText(byId("contact"), problem === null ? "" : `${SIGNS.stopped} ${problem}${since}`);
  byId("contact").hidden = problem === null;
  document.body.classList.toggle("stale", problem !== null);
  const state = problem === null ? `${SIGNS[shown.verdict.level]} ${shown.name}` : "No contact";
  document.title = `${state} · Millrace`;
}

async function ask() {
  try {
    const response = await fetch("status.json", { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.ok) return { status: await response.json(), problem: null };
    const why = response.status === UNAVAILABLE ? (await response.text()).trim().slice(0, 200) : `HTTP ${response.status}.`;
    return { status: null, problem: `Millrace gives no status. ${why}` };
  } catch {
    return { status: null, problem: "Lost contact with Millrace. Trying again." };
  }
}

async function refresh() {
  try {
    if (document.hidden && performance.now() - askedAt < HIDDEN_INTERVAL_MS) return;
    askedAt = performance.now();
    const { status, problem } = await ask();
    if (status !== null && status.atMs !== shown?.atMs) show(status);
    showContact(problem);
  } finally {
    setTimeout(refresh, INTERVAL_MS);
  }
}

byId("latency").addEventListener("change", () => drawLatency(shown.lanes));
refresh();
