// What every page does: local times, printing, and saying so when the house does not answer.

import { showOffline } from "./api.js";

function localTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const at = new Date(time.dateTime);
    const today = at.toDateString() === new Date().toDateString() && !time.closest("[data-dated]");
    time.textContent = at.toLocaleString([], { dateStyle: today ? undefined : "medium", timeStyle: "medium" });
    time.title = time.dateTime;
  }
}

localTimes(document);
document.addEventListener("htmx:afterSwap", () => localTimes(document));

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-print]")) print();
  if (target.closest("[data-back]")) history.back();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
});

// A part that refreshes itself waits while the tab is out of sight, or someone is typing or selecting in it.
document.addEventListener("htmx:beforeRequest", (event) => {
  const part = event.detail.elt;
  if (!part.matches("[data-live]")) return;
  const selection = getSelection();
  const inUse = part.querySelector("input:focus, select:focus") || (!selection.isCollapsed && part.contains(selection.anchorNode));
  if (document.hidden || inUse) event.preventDefault();
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const outcome = detail.elt.matches("form") && detail.elt.querySelector(".outcome");
  if (!outcome) return showOffline(!detail.successful);
  if (detail.successful) return;
  // The form keeps its key, since the house may have done this after all.
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert" });
  notice.textContent = "The house did not answer. It is safe to try again: nothing will be done twice.";
  outcome.querySelector(".notice")?.remove();
  outcome.append(notice);
});
