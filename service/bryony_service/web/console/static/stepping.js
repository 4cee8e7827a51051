// Stepping through a round, from any seat once it has ended.

import { api } from "./api.js";
import { drawTable } from "./table/draw.js";
import { tell } from "./table/news.js";
import { capital } from "./table/words.js";

const PAGE = 1000;

const byId = (id) => document.getElementById(id);
const { round } = byId("stepping").dataset;
const names = JSON.parse(byId("stepping").dataset.names);
const slider = byId("step");
let steps = [];

async function load() {
  const viewer = byId("viewer")?.value;
  const found = [];
  try {
    let page;
    do {
      const query = new URLSearchParams({ limit: PAGE, after: found.at(-1)?.position ?? 0, ...(viewer && { as: viewer }) });
      page = (await api("GET", `/rounds/${round}/steps?${query}`)).steps;
      found.push(...page);
    } while (page.length === PAGE);
  } catch (problem) {
    byId("told").textContent = `${problem.message} Reload the page to try again.`;
    return;
  }
  if (viewer !== byId("viewer")?.value) return;
  steps = found;
  slider.max = steps.length - 1;
  show();
}

async function show() {
  const step = steps[slider.valueAsNumber];
  if (!step) return;
  const plain = (event) => capital((event.type ?? "a secret, withheld for now").replace(/[._]/g, " "));
  const told = (await Promise.all(step.events.map((event) => tell(event, step.view, names)))).filter(Boolean);
  if (step !== steps[slider.valueAsNumber]) return;
  byId("step-number").textContent = `Step ${slider.valueAsNumber + 1} of ${steps.length}`;
  byId("told").textContent = told.join(" ") || `${plain(step.events[0])}.`;
  await drawTable(byId("baize"), step.view, { names });
}

function move(by) {
  slider.stepUp(by);
  show();
}

byId("back").addEventListener("click", () => move(-1));
byId("forward").addEventListener("click", () => move(1));
slider.addEventListener("input", show);
byId("viewer")?.addEventListener("change", load);
load();
