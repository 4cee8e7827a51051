// A guest's moves, each kept with its key until the house has said what became of it. Loading the page again loses none.

import { api, randomHex } from "../api.js";

const PATIENCE_MS = 2000;
const AGAIN_MS = 1000;
// Well within the time for which the house remembers a key.
const KEPT_MS = 24 * 3600 * 1000;
const PREFIX = "bryony.move ";

// A browser may be set to store nothing. Then a move is kept only while its page is open.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export class Outbox {
  // The moves that have been sent, and whose answer is lost or late.
  unanswered = new Set();

  #prefix; #changed;

  // A key counts only under the token that sent it, so a later session must not send it again.
  constructor(token, table, changed) {
    this.#prefix = `${PREFIX}${token} ${table} `;
    this.#changed = changed;
  }

  // Those that an earlier page left.
  left() {
    const found = [];
    for (const [name, text] of stored(Object.entries) ?? []) {
      if (!name.startsWith(PREFIX)) continue;
      const request = JSON.parse(text);
      if (Date.now() - request.at > KEPT_MS) localStorage.removeItem(name);
      else if (name.startsWith(this.#prefix)) found.push(request);
    }
    for (const request of found) this.unanswered.add(request);
    return found.sort((one, other) => one.at - other.at);
  }

  add(what, path, body) {
    const request = { what, path, body, key: randomHex(), at: Date.now() };
    stored((storage) => storage.setItem(this.#prefix + request.key, JSON.stringify(request)));
    return request;
  }

  // Gives the answer or throws the refusal, however long either takes to come.
  async deliver(request) {
    const overdue = () => {
      this.unanswered.add(request);
      this.#changed();
    };
    const timer = setTimeout(overdue, PATIENCE_MS);
    try {
      for (;;) {
        try {
          return await api("POST", request.path, request.body, request.key, 0);
        } catch (error) {
          if (error.code !== "no_answer") throw error;
        }
        overdue();
        await new Promise((resolve) => setTimeout(resolve, AGAIN_MS * (1 + Math.random())));
      }
    } finally {
      clearTimeout(timer);
      stored((storage) => storage.removeItem(this.#prefix + request.key));
      if (this.unanswered.delete(request)) this.#changed();
    }
  }
}
