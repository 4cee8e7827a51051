// The bar above the table: what is wanted of the guest, how long they have, and why something was refused.

import { classes, html } from "../table/html.js";
import { limits } from "../table/stakes.js";
import { coins, count, listed, nameOf, sum } from "../table/words.js";
import { seatOf } from "./memory.js";

const HURRY_SECONDS = 10;
const TOO_LATE = "Too late: the table had moved on, and nothing was done.";

// The API's own wording is for programmers.
const REFUSALS = {
  insufficient_funds: () => "Your purse does not cover that. Try a smaller chip, or buy in at the cage.",
  below_min_bet: ({ options }) => limits(options),
  above_max_bet: ({ options }) => `That would pass this table's limit of ${coins(options.max_bet)} on one bet.`,
  bank_cannot_cover: () => "The table's bank could not pay that bet. Try a smaller one.",
  loss_limit: () => "That could take you past your daily loss limit.",
  self_excluded: () => "You have excluded yourself from play.",
  player_barred: () => "The house has barred you from play.",
  betting_closed: () => TOO_LATE,
  not_your_turn: () => TOO_LATE,
  wrong_round: () => TOO_LATE,
  wrong_step: () => TOO_LATE,
  no_answer: () => "The house did not answer. Once the table is back, look at it before you try again.",
};

export const explain = ({ code, message }, view, names) =>
  REFUSALS[code]?.(view) ?? message.replace(/ply_\w+/g, (player) => names[player] ?? "a player").replaceAll("`", "");

export function outcome({ net }, { phase }) {
  if (phase === "void") return "The round was void";
  return net ? `You ${net > 0 ? "won" : "lost"} ${count(Math.abs(net), "coin")}` : "You broke even";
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
  const next = view.moves.length ? "Stake to play the next round." : "You cannot stake now. Look at your purse and its limits.";
  if (!result) return ["Betting is open", next];
  return [outcome(result, memory.last.record), (view.moves.length && memory.last.finish) || next];
}

function inPlay(view, memory, seat, prompt) {
  if (view.to_move.includes(view.as)) return ["Your turn", prompt];
  if (view.away.includes(view.as)) return ["You are away", "Press “I am back” to make your own moves again."];
  const waited = view.seats.filter(({ player }) => view.to_move.includes(player)).map(({ seat }) => nameOf(view, memory.names, seat));
  const entered = view.stakes.some((stake) => stake.seat === seat);
  return [`Waiting for ${listed(waited) || "the dealer"}`, entered ? memory.news[0]?.text : "You can stake when this round ends."];
}

function words({ view, memory, prompt }) {
  const seat = seatOf(view);
  if (view.phase === "closed") return ["This table is closed", "The lobby lists those that are open."];
  if (!seat) return ["You are watching", memory.news[0]?.text];
  return view.phase === "betting" ? inBetting(view, memory, seat) : inPlay(view, memory, seat, prompt);
}

function timer({ view, msLeft }) {
  if (view.clock_stopped) return html`<span class="tag warn">Clock stopped</span>`;
  if (msLeft === null) return null;
  const allowed = view.options[view.phase === "betting" ? "betting_seconds" : "move_seconds"];
  const seconds = Math.ceil(Math.min(allowed, Math.max(0, msLeft / 1000)));
  return html`
    <span class=${classes("timer", seconds <= HURRY_SECONDS && "hurry")} role="timer" aria-label="Time left" style=${{ "--left": `${(100 * seconds) / allowed}%` }}>
      ${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}
    </span>`;
}

export function status(page) {
  const { view, problem, sit, dismiss } = page;
  const [headline, detail] = words(page);
  return html`
    <div class=${classes("bar", view.to_move.includes(view.as) && "mine")}>
      <p role="status"><strong>${headline}</strong> <span>${detail}</span></p>
      ${!seatOf(view) && view.round && html`<button type="button" onClick=${sit}>Take a seat</button>`}
      ${timer(page)}
    </div>
    ${problem && html`<p class="notice bad"><span role="alert">${problem}</span> <button type="button" class="link" onClick=${dismiss}>Dismiss</button></p>`}`;
}
