// A guest's moves, each kept with its key until the house has said what became of it. Loading the page again loses none.

import { api, randomHex } from "../api.js";

const PATIENCE_MS = 2000;
const AGAIN_MS = 1000;
// Well within the time for which the house remembers a key.
const KEPT_MS = 24 * 3600 * 1000;
const BATCH_LIMIT = 100;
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

  #prefix; #changed; #queued = []; #sending = false;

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
          return await new Promise((resolve, reject) => this.#queue({ ...request, resolve, reject }));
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

  // Moves that are made while one is on its way follow it together, in order.
  async #queue(request) {
    this.#queued.push(request);
    if (this.#sending) return;
    this.#sending = true;
    while (this.#queued.length) {
      const requests = this.#queued.splice(0, BATCH_LIMIT);
      await (requests.length > 1 ? sendTogether(requests) : sendAlone(requests[0]));
    }
    this.#sending = false;
  }
}

const sendAlone = ({ path, body, key, resolve, reject }) => api("POST", path, body, key, 0).then(resolve, reject);

async function sendTogether(requests) {
  try {
    const commands = requests.map(({ key, path, body }) => ({ key, path, body }));
    const { results } = await api("POST", "/batches", { commands }, undefined, 0);
    for (const [number, { status, body }] of results.entries()) {
      // Repeated alone under its key, a refused move is explained in the console's words.
      if (status >= 400) await sendAlone(requests[number]);
      else requests[number].resolve(body);
    }
  } catch (error) {
    for (const { reject } of requests) reject(error);
  }
}
