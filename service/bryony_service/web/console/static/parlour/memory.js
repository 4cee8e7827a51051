// What a view leaves out, fetched as the table moves on: names, the purse, what has happened, and the last round.

import { api } from "../api.js";
import { tell } from "../table/news.js";
import { stakedBy } from "../table/stakes.js";

const LINES_KEPT = 40;
// How many of a round's last events are searched for the sentence that tells its finish.
const FINISH = 8;
const PAGE = 1000;

export const seatOf = (view) => view.seats.find(({ player }) => player === view.as)?.seat;

export class Memory {
  names = {};
  balance = null;
  // The newest first, each with its `position` and `text`.
  news = [];
  // The `record` of the round before, its last `view`, and the `finish` in a sentence.
  last = null;
  // Whether the latest attempt to catch up failed.
  behind = false;

  #table; #changed; #wanted; #busy;
  #heard = 0;
  #known = {};

  constructor(table, changed) {
    this.#table = table;
    this.#changed = changed;
  }

  // Views that come while it is busy are skipped, all but the newest.
  async catchUp(view) {
    this.#wanted = view;
    if (this.#busy) return;
    this.#busy = true;
    this.behind = false;
    while (this.#wanted) {
      view = this.#wanted;
      this.#wanted = null;
      const story = this.#learnNames(view).then(() => this.#recall(view)).then(() => this.#listen(view));
      const outcomes = await Promise.allSettled([story, this.#countCoin(view)]);
      this.behind = outcomes.some(({ status }) => status === "rejected");
      this.#changed();
    }
    this.#busy = false;
  }

  async #whenChanged(what, mark, learn) {
    if (this.#known[what] === mark) return;
    await learn();
    this.#known[what] = mark;
  }

  #learnNames(view) {
    return this.#whenChanged("seats", JSON.stringify(view.seats), async () => {
      const response = await fetch(`/console/play/tables/${this.#table}/names`);
      if (!response.ok) throw new Error(response.statusText);
      Object.assign(this.names, await response.json());
    });
  }

  #countCoin(view) {
    return this.#whenChanged("stake", `${view.round} ${stakedBy(view, seatOf(view))}`, async () => {
      this.balance = (await api("GET", "/me")).balance;
    });
  }

  #recall(view) {
    const round = view.last_round;
    return round && this.#whenChanged("last", round, async () => {
      const record = await api("GET", `/rounds/${round}`);
      const end = record.events.find(({ type }) => type === "round.settled" || type === "round.voided");
      const { steps } = await api("GET", `/rounds/${round}/steps?after=${end.position - 1}`);
      const { view } = steps[0];
      const told = await Promise.all(record.events.slice(-FINISH).map((event) => tell(event, view, this.names)));
      this.last = { record, view, finish: told.findLast(Boolean) };
      await this.#hear(record.events, view);
    });
  }

  async #listen(view) {
    while (view.round && this.#heard < view.position) {
      const { events } = await api("GET", `/rounds/${view.round}/events?limit=${PAGE}&after=${this.#heard}`);
      // Later events may name someone who had not sat down in this view. Their own view is on its way.
      const seen = events.filter(({ position }) => position <= view.position);
      await this.#hear(seen, view);
      if (seen.length < PAGE) return;
    }
  }

  async #hear(events, view) {
    for (const event of events) {
      if (event.position <= this.#heard) continue;
      const text = event.type === "round.settled" ? "The round ended." : await tell(event, view, this.names);
      if (text) this.news = [{ position: event.position, text }, ...this.news].slice(0, LINES_KEPT);
      this.#heard = event.position;
    }
  }

  // The viewer's result in the round just ended, if they were in it.
  result(view) {
    return this.last?.record.id === view.last_round ? this.last.record.results.find(({ player }) => player === view.as) : null;
  }
}
