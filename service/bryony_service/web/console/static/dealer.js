// The staff's page of a table: the live picture of it, and the dealer's entry at a recorded one.

import { api, follow } from "./api.js";
import { Entry } from "./entry.js";
import { drawTable } from "./table/draw.js";

const REFRESH_MS = 400;

const byId = (id) => document.getElementById(id);
const path = `/tables/${byId("table").dataset.table}`;
const names = () => JSON.parse(byId("names").dataset.names);
const item = (textContent, className) => Object.assign(document.createElement("li"), { textContent, className });
const wasClosed = byId("names").dataset.status === "closed";
// This computer's clock may be wrong, and deadlines are by the house's.
const skew = Date.parse(byId("table").dataset.now) - Date.now();
let view, refresh, behind;

function show(next) {
  if (view && next.position < view.position) return;
  if ((next.status === "closed") !== wasClosed) return location.reload();
  if (view) {
    refresh ??= setTimeout(() => {
      refresh = undefined;
      document.body.dispatchEvent(new Event("table-changed"));
    }, REFRESH_MS);
  }
  view = next;
  draw();
}

function draw() {
  if (!view || wasClosed) return;
  drawTable(byId("baize"), view, { names: names() });
  if (byId("deal")) {
    byId("deal").elements.round.value = view.round;
    byId("deal").querySelector("button").disabled = view.phase !== "betting" || Boolean(entry?.refused.length);
  }
  if (!byId("entry")) return;
  byId("prompt").textContent = `Dealer's entry: ${wanted()}`;
  const known = names();
  byId("roster").replaceChildren(...view.seats.map(({ seat, player }) => item(`${seat} · ${known[player] ?? "…"}`, "tag")));
}

function wanted() {
  const { awaiting } = view;
  if (!awaiting && view.phase !== "betting") return "the players' choices";
  if (!awaiting) return view.status === "open" && !view.game_off ? "stakes" : "no new stakes for now";
  if (awaiting.of === "wheel") return "the pocket";
  return `${awaiting.count} faces, thrown by ${names()[awaiting.player] ?? "the house"}`;
}

function countDown() {
  const seconds = view?.deadline && !view.clock_stopped ? Math.max(Math.ceil((Date.parse(view.deadline) - Date.now() - skew) / 1000), 0) : null;
  byId("countdown").hidden = seconds === null;
  byId("countdown").textContent = `${view?.phase === "betting" ? "Betting closes" : "Time runs out"} in ${seconds} s`;
}

const entry = byId("entry") && new Entry(path, byId("table").dataset.token, {
  names,
  view: async () => {
    if (!view || behind) show(await api("GET", path));
    behind = false;
    return view;
  },
  entered: () => (behind = true),
  held: draw,
});

byId("live").addEventListener("htmx:afterSwap", draw);
setInterval(countDown, 250);
follow(`${path}/stream`, show);
