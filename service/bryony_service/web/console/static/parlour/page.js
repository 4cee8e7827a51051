// A guest's own table: follows it, draws it, and sends their moves.

import { api, follow, randomHex, showOffline } from "../api.js";
import { drawTable } from "../table/draw.js";
import { keepingFocus } from "../table/focus.js";
import { render } from "../table/html.js";
import { coins } from "../table/words.js";
import { Memory } from "./memory.js";
import { Outbox } from "./outbox.js";
import { explain, status } from "./status.js";
import { story } from "./story.js";

const QUIET_MS = 4000;
const RECOUNT_MS = 15_000;

const part = (id) => document.getElementById(id);
const { table: id, token, now } = part("parlour").dataset;
const witnesses = JSON.parse(part("parlour").dataset.witnesses);
const path = `/tables/${id}`;
const title = document.title;
// A phone's clock may be wrong, and deadlines are by the house's.
const skew = Date.parse(now) - Date.now();

const memory = new Memory(id, (stale) => (stale ? refresh() : draw()));
const outbox = new Outbox(token, id, () => view && draw());
// For each request that the table does not show yet: the position that will show it, or Infinity until it is answered.
const sending = new Map();
let view, prompt, problem, stopFollowing, checking, turnShown, lastHeard = Date.now();

const msLeft = () => (view.deadline ? Date.parse(view.deadline) - Date.now() - skew : null);
const into = (id, content) => keepingFocus(part(id), () => render(content, part(id)));

function drawStatus() {
  into("status", status({ view, memory, witnesses, prompt, problem, unanswered: outbox.unanswered, msLeft: msLeft(), sit, dismiss: () => report(null) }));
}

// A turn can begin while the guest is far down a long mat, and its choice is at the top.
function showChoice() {
  const turn = prompt && `${view.round} ${view.step}`;
  if (turn && turn !== turnShown) part("table").querySelector(".board :is(.prison, button[aria-disabled=false])")?.scrollIntoView({ block: "nearest" });
  turnShown = turn ?? turnShown;
}

async function draw() {
  // A round's last view shows the dice as they were first entered. Only a wheel can be turned to the true throw.
  const { record, view: last } = memory.last ?? {};
  const ended = record?.corrected && record.game !== "roulette" ? undefined : last;
  try {
    prompt = await drawTable(part("table"), view, { names: memory.names, ended, onMove: move, unsure: outbox.unanswered.size > 0 });
    showChoice();
  } catch {
    problem = "The table could not be drawn. Check your connection, and load this page again.";
  }
  drawStatus();
  into("story", story({ view, memory, leave }));
  part("purse").textContent = coins(view.balance);
  document.title = view.to_move.includes(view.as) ? `Your turn · ${title}` : title;
}

function show(next) {
  lastHeard = Date.now();
  if (view && next.position < view.position && !next.reset) return;
  if (view?.round !== next.round) problem = null;
  const first = !view;
  view = next;
  if (first) for (const request of outbox.left()) send(request.what, () => outbox.deliver(request));
  for (const [what, position] of sending) if (position <= view.position) sending.delete(what);
  draw();
  memory.catchUp(view);
}

function report(text) {
  problem = text;
  drawStatus();
}

// The same request is not sent again until the table shows what came of it, however slow the line and impatient the finger.
async function send(what, ask) {
  if (sending.has(what)) return false;
  sending.set(what, Infinity);
  report(null);
  try {
    const { position } = await ask();
    if (position > view.position) sending.set(what, position);
    else sending.delete(what);
    return true;
  } catch (error) {
    sending.delete(what);
    report(explain(error, view, memory.names));
    return false;
  }
}

function move(made, seen) {
  // Whoever cannot see what their last tap did is likely to tap again.
  if (outbox.unanswered.size) return;
  const betting = seen.phase === "betting";
  const together = betting || seen.game === "roulette" || made.type === "back";
  const body = { player: seen.as, move: made, round: seen.round };
  if (!together) body.step = seen.step;
  // The house is bound to its seed before it sees this one, so it cannot choose the draws.
  if (betting) body.seed = randomHex();
  const what = `${seen.round} ${together ? JSON.stringify(made) : seen.step}`;
  send(what, () => outbox.deliver(outbox.add(what, `${path}/moves`, body)));
}

const sit = () => send("sit", () => api("POST", `${path}/seats`, { player: view.as }));

async function leave() {
  if (await send("leave", () => api("DELETE", `${path}/seats/${view.as}`))) location.assign("/console/play");
}

function listen() {
  stopFollowing?.();
  lastHeard = Date.now();
  stopFollowing = follow(`${path}/stream`, show);
}

// A phone that changes network can lose a stream with no error, and its guest's turn would pass unseen.
async function refresh() {
  if (checking) return;
  checking = true;
  try {
    const next = await api("GET", path, undefined, undefined, 0);
    if (next.position > view.position) listen();
    showOffline(false);
    show(next);
  } catch {
    showOffline(true);
  }
  lastHeard = Date.now();
  checking = false;
}

function tick() {
  if (!view) return;
  if (!document.hidden && view.round && Date.now() - lastHeard > QUIET_MS) refresh();
  if (memory.behind) memory.catchUp(view);
  drawStatus();
}

// If one of these fails, the next will do as well.
const every = (ms, look) => setInterval(() => view && !document.hidden && look(view).catch(() => {}), ms);

listen();
addEventListener("online", listen);
setInterval(tick, 1000);
every(RECOUNT_MS, (seen) => memory.recount(seen));
