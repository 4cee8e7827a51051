// What every page does: local times, printing, and saying so when the house does not answer.

import { showOffline } from "./api.js";
import { coins, readCoins } from "./money.js";

// Staff read the house's clock, which the server has written already.
function localTimes(root) {
  if (document.querySelector("meta[name=side]").content === "staff") return;
  for (const time of root.querySelectorAll("time[datetime]")) {
    const at = new Date(time.dateTime);
    const today = at.toDateString() === new Date().toDateString() && !time.closest("[data-dated]");
    time.textContent = at.toLocaleString([], { dateStyle: today ? undefined : "medium", timeStyle: "medium" });
    time.title = time.dateTime;
  }
}

localTimes(document);
document.addEventListener("htmx:afterSwap", ({ target }) => {
  localTimes(document);
  if (target.matches("main")) target.focus({ preventScroll: true });
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) print();
  if (target.closest("[data-back]")) history.back();
  if (target.matches("[data-selects]")) target.select();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
  if (target.matches("[data-all]")) for (const box of target.form.querySelectorAll("[type=checkbox]:not([data-singly])")) box.checked = target.checked;
  // A recorded table has no timers unless someone asks for them.
  if (target.name === "chance")
    for (const timer of target.form.querySelectorAll("[name^=option][name$=_seconds]"))
      timer.value = target.form.elements[`was.${timer.name}`].value = target.value === "recorded" ? "" : timer.defaultValue;
});

// A count of cash adds itself up. The server adds it up again, so this is only for the eye.
document.addEventListener("input", ({ target: { form } }) => {
  if (!form?.querySelector("[data-adds-up]")) return;
  const pieces = [...form.querySelectorAll("[data-worth]")].map(({ value, dataset }) => (/^\s*[\d,]*\s*$/.test(value) ? value.replaceAll(",", "") * dataset.worth : NaN));
  const total = pieces.reduce((sum, worth) => sum + worth, readCoins(form.elements.rest.value || "0") ?? NaN);
  form.querySelector("output").value = Number.isNaN(total) ? "–" : coins(total);
});

// A part that refreshes itself waits while the tab is out of sight, or someone is pressing or selecting in it.
// Focus survives a refresh only on what has an id.
document.addEventListener("htmx:beforeRequest", (event) => {
  const part = event.detail.elt;
  if (!part.matches("[data-live]")) return;
  const selection = getSelection();
  const typed = [...part.querySelectorAll("textarea")].some((area) => area.value);
  const inUse = typed || part.querySelector(":active, :focus-visible:not([id]), .htmx-request, form:has(textarea):is(:hover, :has(.notice))") || (!selection.isCollapsed && part.contains(selection.anchorNode));
  if (document.hidden || inUse) event.preventDefault();
});

document.addEventListener("htmx:afterRequest", ({ detail }) => detail.xhr.status === 200 && showOffline(false));

function unanswered({ detail }) {
  const outcome = detail.elt.matches("form") && detail.elt.querySelector(".outcome");
  if (!outcome) return showOffline(true);
  // The form keeps its key, since the house may have done this after all.
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert" });
  notice.textContent = "The house did not answer. It is safe to try again: nothing will be done twice.";
  outcome.querySelector(".notice")?.remove();
  outcome.append(notice);
}

for (const failure of ["sendError", "timeout", "responseError"]) document.addEventListener(`htmx:${failure}`, unanswered);
