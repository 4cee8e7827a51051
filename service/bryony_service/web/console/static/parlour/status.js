// The bar above the table: what is wanted of the guest, how long they have, and why something was refused.

import { classes, html } from "../table/html.js";
import { limits } from "../table/stakes.js";
import { coins, listed, nameOf, sum } from "../table/words.js";
import { seatOf } from "./memory.js";
import { outcome } from "./results.js";

const HURRY_SECONDS = 10;
const TOO_LATE = "Too late: the table had moved on, and nothing was done.";

// The API's own wording is for programmers.
const REFUSALS = {
  insufficient_funds: (_, { needed, available }) =>
    `Your purse does not cover that: it needs ${coins(needed)}, and you have ${coins(available)}. Try a smaller chip, or buy in at the cage.`,
  below_min_bet: ({ options }) => limits(options),
  above_max_bet: (_, { limit }) => `That would pass this table's limit of ${coins(limit)} on one bet.`,
  bank_cannot_cover: () => "The table's bank could not pay that bet. Try a smaller one.",
  loss_limit: (_, { limit, available }) => `That could take you past your loss limit of ${coins(limit)}, which leaves ${coins(available)} to stake.`,
  self_excluded: () => "You have excluded yourself from play.",
  player_barred: () => "The house has barred you from play.",
  betting_closed: () => TOO_LATE,
  not_your_turn: () => TOO_LATE,
  awaiting_witness: () => "Play has not begun: the table is waiting for its witness.",
  wrong_round: () => TOO_LATE,
  wrong_step: () => TOO_LATE,
  already_seated: () => "You have a seat here already.",
  not_invited: () => "This table is private.",
  table_full: () => "Every seat here is taken.",
  no_answer: () => "The house did not answer. Once the table is back, look at it before you try again.",
};
// A field's name, an id, a path into a request or a time in UTC.
const FOR_PROGRAMMERS = /[`_${[]|\dT\d\d:|\/v1/;

export function explain(problem, view, names) {
  const { code, status, message } = problem;
  const named = message.replace(/ply_\w+/g, "a player");
  const plain = status < 500 && !FOR_PROGRAMMERS.test(named) && message.replace(/ply_\w+/g, (player) => names[player] ?? "a player");
  return REFUSALS[code]?.(view, problem) || plain || "The house could not take that, and nothing was done.";
}

function whyNoStake(view, { hindrance, balance }) {
  if (!hindrance || view.moves.length || view.status !== "open" || view.game_off) return null;
  const { limits, atStake, least } = hindrance;
  if (limits.barred) return REFUSALS.player_barred();
  if (limits.excluded_until) return REFUSALS.self_excluded();
  const room = limits.loss === null ? Infinity : Math.max(limits.loss - limits.lost_today - atStake, 0);
  if (!room) return `You have reached your daily loss limit of ${coins(limits.loss)}.`;
  if (room < least) return `Your daily loss limit of ${coins(limits.loss)} leaves ${coins(room)} to stake, and this table needs ${coins(least)}.`;
  if (balance < least) return `This table needs ${coins(least)}, and your purse holds ${coins(balance)}. You can buy in at the cage.`;
  return "The table cannot take a stake from you just now.";
}

function inBetting(view, memory, seat) {
  if (view.status === "paused") return ["The table is paused", "It takes no stakes until the house resumes it."];
  if (view.status === "closing") return ["The table is closing", "It takes no new stakes."];
  if (view.game_off) return ["This game is switched off", "It takes no new stakes for now."];
  const mine = view.stakes.filter((stake) => stake.seat === seat && !stake.prisoner);
  if (mine.length) {
    const staked = sum(mine.map(({ amount }) => amount));
    const starts = view.options.auto_deal ? "Play starts when everyone seated is in." : "Play starts when betting closes.";
    return [staked ? `You have staked ${coins(staked)}` : "You are in", starts];
  }
  const result = memory.result(view);
  if (result) return [outcome(result, memory.last.record), memory.last.verdict];
  return ["Betting is open", view.moves.length ? "Stake to play the next round." : "You cannot stake now."];
}

function inPlay(view, memory, seat, prompt) {
  if (view.to_move.includes(view.as)) return ["Your turn", prompt];
  if (view.away.includes(view.as)) return ["You are away", "Press “I am back” to make your own moves again."];
  const waited = view.seats.filter(({ player }) => view.to_move.includes(player)).map(({ seat }) => nameOf(view, memory.names, seat));
  const entered = view.stakes.some((stake) => stake.seat === seat);
  return [`Waiting for ${listed(waited) || "the dealer"}`, entered ? memory.news[0]?.text : "You can stake when this round ends."];
}

function unsure([{ body: { move } }, ...more]) {
  const what = more.length ? "Your moves" : move.amount ? `Your bet of ${coins(move.amount)}` : "Your move";
  return ["No answer from the house yet", `${what} may have gone through. Still asking, and nothing will be done twice.`];
}

function words({ view, memory, prompt, unanswered }) {
  const seat = seatOf(view);
  if (unanswered.size) return unsure([...unanswered]);
  if (view.phase === "closed") return ["This table is closed", "The lobby lists those that are open."];
  if (view.awaiting_witness) return ["Waiting for the witness", "Nothing is drawn until it has signed for the bets. If it does not in time, the stakes go back."];
  if (!seat) return ["You are watching", memory.news[0]?.text];
  return view.phase === "betting" ? inBetting(view, memory, seat) : inPlay(view, memory, seat, prompt);
}

function timer({ view, msLeft }) {
  if (view.clock_stopped) return html`<span class="tag warn">Clock stopped</span>`;
  if (msLeft === null) return null;
  const allowed = view.options[view.phase === "betting" ? "betting_seconds" : view.awaiting_witness ? "witness_seconds" : "move_seconds"];
  const seconds = Math.ceil(Math.min(allowed, Math.max(0, msLeft / 1000)));
  return html`
    <span class=${classes("timer", seconds <= HURRY_SECONDS && "hurry")} role="timer" aria-label="Time left" style=${{ "--left": `${(100 * seconds) / allowed}%` }}>
      ${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}
    </span>`;
}

// The house chooses the name. The key is what a guest can compare with the one that the witness's keeper gives out.
function witnessed({ view: { witness }, witnesses }) {
  if (!witness) return null;
  return html`
    <details class="witnessed small">
      <summary>Witnessed by <bdi>${witnesses[witness] ?? witness.split("+")[0]}</bdi></summary>
      <p>It holds half of each draw, and hands that in only once betting has closed. Its key: <code>${witness}</code></p>
    </details>`;
}

export function status(page) {
  const { view, memory, problem, sit, dismiss } = page;
  const hindrance = view.phase === "betting" && whyNoStake(view, memory);
  const [headline, detail] = words(page);
  return html`
    <div class=${classes("bar", view.to_move.includes(view.as) && "mine")}>
      <p role="status"><strong>${headline}</strong> <span>${detail}</span></p>
      ${!seatOf(view) && view.round && html`<button type="button" onClick=${sit}>Take a seat</button>`}
      ${timer(page)}
    </div>
    ${witnessed(page)}
    ${hindrance && html`<p class="hindrance" role="status">${hindrance}</p>`}
    ${problem && html`<p class="notice bad"><span role="alert">${problem}</span> <button type="button" class="link" onClick=${dismiss}>Dismiss</button></p>`}`;
}
