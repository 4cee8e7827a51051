// What a view leaves out, fetched as the table moves on: names, what has happened, and the last round.

import { ANSWER_MS, api } from "../api.js";
import { load } from "../table/games.js";
import { tell } from "../table/news.js";
import { corrections, trueThrow, verdict } from "./results.js";

const LINES_KEPT = 40;
const PAGE = 1000;

export const seatOf = (view) => view.seats.find(({ player }) => player === view.as)?.seat;

export class Memory {
  names = {};
  balance = null;
  // The newest first, each with its `position` and `text`.
  news = [];
  // The `record` of the round before, its last `view`, its `verdict` in a sentence, and its `corrections`.
  last = null;
  // While the table offers the guest no stake: their `limits`, the coin that they have `atStake`, and the `least` stake here.
  hindrance = null;
  // Whether the latest attempt to catch up failed.
  behind = false;

  #table; #changed; #wanted; #busy;
  #heard = 0;
  #listened = 0;
  #counted;
  #known = {};

  // `changed` is told whether the view must be fetched again, since it lists only the moves that the guest can afford.
  constructor(table, changed) {
    this.#table = table;
    this.#changed = changed;
  }

  // Views that come while it is busy are skipped, all but the newest.
  async catchUp(view) {
    this.#wanted = view;
    this.balance = view.balance;
    this.#counted ??= view.position;
    if (this.#busy) return;
    this.#busy = true;
    this.behind = false;
    while (this.#wanted) {
      view = this.#wanted;
      this.#wanted = null;
      const story = this.#learnNames(view).then(() => this.#recall(view)).then(() => this.#listen(view));
      const outcomes = await Promise.allSettled([story, this.#learnHindrance(view)]);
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
      const response = await fetch(`/console/play/tables/${this.#table}/names`, { signal: AbortSignal.timeout(ANSWER_MS) });
      if (!response.ok) throw new Error(response.statusText);
      Object.assign(this.names, await response.json());
    });
  }

  async #learnHindrance(view) {
    const hindered = view.phase === "betting" && seatOf(view) && !view.moves.length;
    if (!hindered) return void (this.hindrance = this.#known.hindrance = null);
    await this.#whenChanged("hindrance", view.round, async () => {
      const [limits, me, { game }] = await Promise.all([api("GET", `/players/${view.as}/limits`), api("GET", "/me"), load(view.game)]);
      const least = view.options.min_bet ?? game.holds?.(view.options) ?? view.options.stake;
      this.hindrance = { limits, atStake: me.at_stake, least };
    });
  }

  #recall(view) {
    const round = view.last_round;
    // A correction changes the last result, and the round is then read again.
    const corrected = view.last_result?.corrected ? view.last_result.faces : "";
    return round && this.#whenChanged("last", `${round} ${corrected}`, async () => {
      const record = await api("GET", `/rounds/${round}`);
      const end = record.events.find(({ type }) => type === "round.settled" || type === "round.voided");
      const { steps } = await api("GET", `/rounds/${round}/steps?after=${end.position - 1}`);
      const { view } = steps[0];
      if (record.game === "roulette" && record.corrected) view.state.pocket = trueThrow(record).data.faces[0];
      const last = { record, view, verdict: await verdict(record, view, this.names), corrections: corrections(record, view.as) };
      await this.#hear(record.events.filter(({ position }) => position <= end.position), view, last.verdict);
      this.#tell(last.corrections);
      this.last = last;
    });
  }

  // No stream tells of coin bought at the cage or won elsewhere, or that an earlier round was corrected.
  async recount(view) {
    const { position, movements, closing_balance: balance } = await api("GET", `/players/${view.as}/statement?latest=true&after=${this.#counted}`);
    for (const { type, table, round } of movements) {
      if (type !== "round.resettled" || table !== this.#table || round === this.last?.record.id) continue;
      const told = corrections(await api("GET", `/rounds/${round}`), view.as);
      this.#tell(told.map((line) => ({ ...line, text: `In an earlier round: ${line.text}` })));
    }
    this.#counted = position;
    const stale = balance !== this.balance || this.hindrance !== null;
    if (stale) this.#known.hindrance = null;
    this.#changed(stale);
  }

  #tell(lines) {
    const fresh = lines.filter(({ position }) => !this.news.some((line) => line.position === position));
    this.news = [...fresh, ...this.news].sort((one, other) => other.position - one.position).slice(0, LINES_KEPT);
  }

  async #listen(view) {
    while (view.round && Math.max(this.#heard, this.#listened) < view.position) {
      const { events } = await api("GET", `/rounds/${view.round}/events?limit=${PAGE}&after=${this.#heard}`);
      // Later events may name someone who had not sat down in this view. Their own view is on its way.
      const seen = events.filter(({ position }) => position <= view.position);
      await this.#hear(seen, view);
      if (seen.length < PAGE) this.#listened = view.position;
    }
  }

  async #hear(events, view, verdict) {
    for (const event of events) {
      if (event.position <= this.#heard) continue;
      const text = event.type === "round.settled" ? `The round ended. ${view.game === "roulette" ? "" : (verdict ?? "")}` : await tell(event, view, this.names);
      if (text) this.#tell([{ position: event.position, text }]);
      this.#heard = event.position;
    }
  }

  // The viewer's result in the round just ended, if they were in it.
  result(view) {
    if (this.last?.record.id !== view.last_round) return null;
    const { record, view: ended } = this.last;
    // A correction can leave a round with no results.
    const entered = ended.stakes.some(({ seat }) => seat === seatOf(ended));
    return record.results.find(({ player }) => player === view.as) ?? (entered ? { net: 0, items: [] } : null);
  }
}
