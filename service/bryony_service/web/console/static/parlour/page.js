// A guest's own table: follows it, draws it, and sends their moves.

import { api, follow, randomHex } from "../api.js";
import { drawTable } from "../table/draw.js";
import { keepingFocus } from "../table/focus.js";
import { render } from "../table/html.js";
import { coins } from "../table/words.js";
import { Memory } from "./memory.js";
import { explain, status } from "./status.js";
import { story } from "./story.js";

const PATIENCE_MS = 4000;
const RECOUNT_MS = 15_000;

const part = (id) => document.getElementById(id);
const { table: id, now } = part("parlour").dataset;
const path = `/tables/${id}`;
const title = document.title;
// A phone's clock may be wrong, and deadlines are by the house's.
const skew = Date.parse(now) - Date.now();

const memory = new Memory(id, draw);
// For each request that the table does not show yet: the position that will show it, or Infinity until it is answered.
const sending = new Map();
let view, prompt, problem, stopFollowing, lastHeard = Date.now();

const msLeft = () => (view.deadline ? Date.parse(view.deadline) - Date.now() - skew : null);
const into = (id, content) => keepingFocus(part(id), () => render(content, part(id)));

function drawStatus() {
  into("status", status({ view, memory, prompt, problem, msLeft: msLeft(), sit, dismiss: () => report(null) }));
}

async function draw() {
  try {
    prompt = await drawTable(part("table"), view, { names: memory.names, ended: memory.last?.view, onMove: move });
  } catch {
    problem = "The table could not be drawn. Check your connection, and load this page again.";
  }
  drawStatus();
  into("story", story({ view, memory, leave }));
  if (memory.balance !== null) part("purse").textContent = coins(memory.balance);
  document.title = view.to_move.includes(view.as) ? `Your turn · ${title}` : title;
}

function show(next) {
  lastHeard = Date.now();
  if (view && next.position < view.position && !next.reset) return;
  if (view?.round !== next.round) problem = null;
  view = next;
  for (const [what, position] of sending) if (position <= view.position) sending.delete(what);
  draw();
  memory.catchUp(view);
}

function report(text) {
  problem = text;
  drawStatus();
}

// The same request is not sent again until the table shows what came of it, however slow the line and impatient the finger.
async function send(what, ...request) {
  if (sending.has(what)) return false;
  sending.set(what, Infinity);
  report(null);
  try {
    const { position } = await api(...request);
    lastHeard = Date.now();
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
  const betting = seen.phase === "betting";
  const together = betting || seen.game === "roulette" || made.type === "back";
  const body = { player: seen.as, move: made, round: seen.round };
  if (!together) body.step = seen.step;
  // The house is bound to its seed before it sees this one, so it cannot choose the draws.
  if (betting) body.seed = randomHex();
  return send(`${seen.round} ${together ? JSON.stringify(made) : seen.step}`, "POST", `${path}/moves`, body);
}

const sit = () => send("sit", "POST", `${path}/seats`, { player: view.as });

async function leave() {
  if (await send("leave", "DELETE", `${path}/seats/${view.as}`)) location.assign("/console/play");
}

function listen() {
  stopFollowing?.();
  lastHeard = Date.now();
  stopFollowing = follow(`${path}/stream`, show);
}

// A phone that changes network can lose a stream with no error. News that is overdue gives it away.
function tick() {
  if (!view) return;
  const overdue = [...sending.values()].some(Number.isFinite) || (msLeft() ?? 0) < -PATIENCE_MS;
  if (overdue && Date.now() - lastHeard > PATIENCE_MS) listen();
  if (memory.behind) memory.catchUp(view);
  drawStatus();
}

// Coin bought at the cage or won elsewhere is no news to this table, but it changes what the guest can stake here.
async function recount() {
  if (document.hidden || memory.balance === null) return;
  const { balance } = await api("GET", "/me").catch(() => memory);
  if (balance === memory.balance) return;
  memory.balance = balance;
  listen();
}

listen();
setInterval(recount, RECOUNT_MS);
addEventListener("online", listen);
setInterval(tick, 1000);
