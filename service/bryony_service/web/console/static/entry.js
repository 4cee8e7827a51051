// The dealer's entry at a recorded table.
//
// A dealer types faster than a network answers, so lines wait their turn, and each is read against the table as the one
// before left it. Only bets need not wait for each other, and so can go as a batch.
// A refused stake stays in sight and holds the spin, which must not be recorded without it by oversight.

import { Outbox } from "./parlour/outbox.js";
import { closesBetting, understand } from "./shorthand.js";

const LINES_KEPT = 4;

const byId = (id) => document.getElementById(id);
const element = (tag, fields) => Object.assign(document.createElement(tag), fields);

export class Entry {
  #path; #table; #outbox; #waiting = []; #stopped = false; #stakes;
  #input = byId("entry").elements.line;

  constructor(path, token, table) {
    this.#path = path;
    this.#table = table;
    this.#outbox = new Outbox(token, path, () => this.#outbox.unanswered.size && this.#say("No answer yet. Still trying: do not type it again.", "loss"));
    // Any form on this page loads it again.
    this.refused = JSON.parse(sessionStorage.getItem(path) ?? "[]");
    this.#showRefused();
    byId("entry").addEventListener("submit", (event) => {
      event.preventDefault();
      const line = this.#input.value.trim();
      this.#input.value = "";
      this.#input.focus();
      if (line) this.#queue(() => this.#enter(line));
    });
    for (const request of this.#outbox.left()) this.#queue(() => this.#deliver(request).catch((problem) => this.#refuse(request.what, problem, true)));
  }

  async #queue(job) {
    if (this.#waiting.push(job) > 1) return;
    for (; this.#waiting.length; this.#waiting.shift()) await this.#waiting[0]();
    await this.#table.view().catch(() => {});
  }

  async #enter(line) {
    if (await this.#sentAsBet(line)) return;
    await this.#stakes;
    if (line.toLowerCase() === "x") return this.#dismiss(this.refused[0]);
    let staking = true;
    try {
      const view = await this.#table.view();
      staking = view.phase === "betting" && !closesBetting(line);
      // What follows a held `d` is a throw, and could be mistaken for a seat.
      const throws = this.#stopped && /^[\d ]+$/.test(line);
      if (this.refused.length && (closesBetting(line) || view.awaiting || throws)) {
        this.#stopped = true;
        return this.#say(`“${line}” was not entered: the spin is held for what was refused.`, "loss");
      }
      const [action, body, done] = understand(line, view, this.#table.names());
      await this.#deliver(this.#outbox.add(line, `${this.#path}/${action}`, body), done);
    } catch (problem) {
      this.#refuse(line, problem, staking);
    }
  }

  // Any other line, or one that makes no sense, waits for the answers to the bets before it.
  async #sentAsBet(line) {
    let body, done;
    try {
      const view = await this.#table.view();
      if (view.phase !== "betting" || view.options.auto_deal || this.#stopped) return false;
      [, body, done] = understand(line, view, this.#table.names());
    } catch {
      return false;
    }
    if (body.move?.type !== "bet") return false;
    const sent = this.#deliver(this.#outbox.add(line, `${this.#path}/moves`, body), done);
    this.#stakes = Promise.all([this.#stakes, sent.catch((problem) => this.#refuse(line, problem, true))]);
    return true;
  }

  async #deliver(request, done = `“${request.what}” was entered.`) {
    await this.#outbox.deliver(request);
    this.#table.entered();
    this.#say(done, "gain");
  }

  #refuse(line, { message }, holds) {
    // The throw behind a refused `d` could be mistaken too, so that holds as well.
    if (!holds && !closesBetting(line)) return this.#say(`“${line}”: ${message}`, "loss");
    this.#stopped ||= !holds;
    this.#keep([...this.refused, { line, message }]);
  }

  #dismiss(refusal) {
    if (!refusal) return this.#say("Nothing is held.", "muted");
    this.#say(`“${refusal.line}” is set aside.`, "muted");
    this.#keep(this.refused.filter((each) => each !== refusal));
    this.#input.focus();
  }

  #keep(refused) {
    this.refused = refused;
    this.#stopped &&= refused.length > 0;
    sessionStorage.setItem(this.#path, JSON.stringify(refused));
    this.#showRefused();
    this.#table.held();
  }

  #showRefused() {
    byId("held").hidden = !this.refused.length;
    byId("refused").replaceChildren(...this.refused.map((refusal) => {
      const item = element("li", { textContent: `“${refusal.line}”: ${refusal.message} ` });
      item.append(element("button", { type: "button", className: "quiet compact", textContent: "Dealt with", onclick: () => this.#dismiss(refusal) }));
      return item;
    }));
  }

  #say(textContent, className) {
    byId("entered").prepend(element("li", { textContent, className }));
    byId("entered").children[LINES_KEPT]?.remove();
  }
}
