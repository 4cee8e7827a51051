// The staff's page of a table: the live picture of it, and the dealer's entry at a recorded one.

import { api, follow } from "./api.js";
import { understand } from "./shorthand.js";
import { drawTable } from "./table/draw.js";

const REFRESH_MS = 400;
const LINES_KEPT = 4;

const byId = (id) => document.getElementById(id);
const path = `/tables/${byId("table").dataset.table}`;
const names = () => JSON.parse(byId("names").dataset.names);
const item = (textContent, className) => Object.assign(document.createElement("li"), { textContent, className });
const wasClosed = byId("names").dataset.status === "closed";
let view, refresh;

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
  if (byId("deal")) {
    byId("deal").elements.round.value = view.round;
    byId("deal").querySelector("button").disabled = view.phase !== "betting";
  }
  draw();
}

function draw() {
  if (!view || wasClosed) return;
  drawTable(byId("baize"), view, { names: names() });
  if (!byId("entry")) return;
  byId("prompt").textContent = `Dealer's entry: ${wanted()}`;
  const known = names();
  byId("roster").replaceChildren(...view.seats.map(({ seat, player }) => item(`${seat} · ${known[player] ?? "…"}`, "tag")));
}

function wanted() {
  const { awaiting } = view;
  if (!awaiting) return view.phase === "betting" ? "stakes" : "the players' choices";
  if (awaiting.of === "wheel") return "the pocket";
  return `${awaiting.count} faces, thrown by ${names()[awaiting.player] ?? "the house"}`;
}

function say(text, tone) {
  byId("entered").prepend(item(text.replaceAll("`", ""), tone));
  byId("entered").children[LINES_KEPT]?.remove();
}

// A dealer types faster than a network answers, so lines wait their turn, and each is read against the table as the one
// before left it. After a refusal the rest are dropped: a spin must not be recorded without the bet that preceded it.
const waiting = [];

async function enterAll() {
  while (waiting.length) {
    try {
      if (!view) show(await api("GET", path));
      const [action, body, done] = understand(waiting[0], view, names());
      await api("POST", `${path}/${action}`, body);
      say(done, "gain");
    } catch (problem) {
      const [refused, ...dropped] = waiting.splice(0);
      return say(`“${refused}”: ${problem.message}${dropped.length ? ` Not entered either: ${dropped.join("; ")}.` : ""}`, "loss");
    }
    await api("GET", path).then(show, () => (view = undefined));
    waiting.shift();
  }
}

byId("entry")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const input = event.target.elements.line;
  const line = input.value.trim();
  input.value = "";
  input.focus();
  if (line && waiting.push(line) === 1) enterAll();
});

byId("live").addEventListener("htmx:afterSwap", draw);
follow(`${path}/stream`, show);
