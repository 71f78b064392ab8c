// Draws sources, lanes and sinks, the troubled ones first.

import { figure, html } from "./dom.js";
import { SIGNS, catchUp, count, laneName, rate, size, span, time } from "./words.js";

export const SOURCES_DRAWN = 4;

const STAGES = { source: "Source", reader: "Reader", rules: "Rules", lookups: "Look-ups", sink: "Sink" };
const MOVING = ["streaming", "running", "throttled"];
const GRAVITY = { ok: 0, behind: 1, stopped: 2 };

/** Both hold writes back just before the sink, and are drawn there. */
const HOLDS = { throttled: "Rate limit", paused: "Dead letters" };

function levelOf(part) {
  if (!MOVING.includes(part.state)) return "stopped";
  return part.catchUpSeconds === 0 ? "ok" : "behind";
}

const gravestFirst = (parts) => [...parts].sort((a, b) => GRAVITY[levelOf(b)] - GRAVITY[levelOf(a)]);

export const sum = (parts, field) => parts.reduce((total, part) => total + part[field], 0);

function card(kind, name, level, state, ...body) {
  const badge = html("span", { class: "badge" }, `${SIGNS[level]} ${state}`);
  return html("article", { class: `card ${kind} ${level}` }, html("div", { class: "bar" }, html("h3", {}, name), badge), body);
}

function partCard(kind, name, part, ...body) {
  const level = levelOf(part);
  const problem = part.problem === "" ? null : html("p", { class: "problem" }, part.problem);
  return card(kind, name, level, level === "behind" ? "behind" : part.state, ...body, problem, html("i", { class: "trunk" }));
}

function journal({ sizeBytes, maxSizeBytes, roomBytes, secondsLeft }) {
  return html(
    "div",
    { class: "journal quiet" },
    html("progress", { max: maxSizeBytes, value: sizeBytes, "aria-label": "The journal's size" }),
    html("div", {}, `Journal: ${size(sizeBytes)} of ${size(maxSizeBytes)}`),
    html("div", {}, `Room for ${secondsLeft === null ? size(roomBytes) : span(secondsLeft)} if lanes stop`),
  );
}

function sourceCard(source) {
  return partCard(
    "source",
    source.name,
    source,
    html("dl", {}, figure("changes/s", rate(source.changesPerSecond)), figure("lag", time(source.lagMs))),
    source.journal === null
      ? html("p", { class: "quiet" }, `Partitions on this worker: ${source.partitions.length}`)
      : journal(source.journal),
  );
}

function stages({ bottleneck }) {
  const steps = Object.entries(STAGES);
  if (bottleneck in HOLDS) steps.splice(-1, 0, [bottleneck, HOLDS[bottleneck]]);
  const step = ([stage, label]) =>
    stage === bottleneck
      ? html("li", { class: "bottleneck" }, `${label}: bottleneck`)
      : html("li", {}, label);
  return html("ol", { class: "stages" }, steps.map(step));
}

function laneCard(lane) {
  return partCard(
    "lane",
    laneName(lane),
    lane,
    stages(lane),
    html(
      "dl",
      {},
      figure("lag", time(lane.lagMs)),
      figure("waiting", count(lane.lagChanges)),
      figure("changes/s", rate(lane.changesPerSecond)),
      figure("time to catch up", catchUp(lane.catchUpSeconds)),
    ),
  );
}

function sinkState(lanes) {
  const held = lanes.filter((lane) => lane.bottleneck === "sink");
  if (held.length === 0) return ["ok", "connected"];
  return levelOf(held[0]) === "stopped" ? ["stopped", held[0].state] : ["behind", "slow"];
}

function route(sink, lanes) {
  const figures = html(
    "dl",
    {},
    figure("writes/s", rate(sum(lanes, "writesPerSecond"))),
    figure("dead letters", count(sum(lanes, "deadLetters"))),
  );
  return html(
    "div",
    { class: "route" },
    html("div", { class: "lanes" }, lanes.map(laneCard)),
    card("sink", sink, ...sinkState(lanes), figures),
  );
}

export function drawFlow(root, status) {
  const undrawn = status.sources.length - SOURCES_DRAWN;
  const lanes = gravestFirst(status.lanes);
  const sinks = [...new Set(lanes.map((lane) => lane.sink))];
  root.replaceChildren(
    html("h2", { class: "of-sources" }, "Sources"),
    html(
      "div",
      { class: "sources" },
      gravestFirst(status.sources).slice(0, SOURCES_DRAWN).map(sourceCard),
      undrawn > 0 ? html("a", { href: "#sources" }, `and ${undrawn} more`) : null,
    ),
    html("div", { class: "route of-routes" }, html("h2", {}, "Lanes"), html("h2", {}, "Sinks")),
    html(
      "div",
      { class: "routes" },
      sinks.map((sink) => route(sink, lanes.filter((lane) => lane.sink === sink))),
    ),
  );
}
