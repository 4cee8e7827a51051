// Staking, while betting is open.

import { UNIT } from "../money.js";
import { actions, aside, button, offer, pressable } from "./controls.js";
import { html } from "./html.js";
import { coins, inCoin, sum } from "./words.js";

const USUAL = [1, 2, 5, 10, 25, 50, 100, 250, 500];
const MOST_CHIPS = 6;
const NO_LIMIT = 10 ** 12;

function denominations({ min_bet: least, max_bet: most }) {
  const usual = least <= 10 * UNIT ? USUAL.map((amount) => amount * UNIT) : [2, 5, 10, 20, 50].map((times) => least * times);
  return [least, ...usual.filter((amount) => amount > least && amount <= most)].slice(0, MOST_CHIPS);
}

export const onChip = (amount) => (amount >= 1000 * UNIT ? new Intl.NumberFormat("en", { notation: "compact" }).format(amount / UNIT) : amount % UNIT ? coins(amount) : amount / UNIT);

export function chosenChip({ view, kept }) {
  const amounts = denominations(view.options);
  return amounts.includes(kept.chip) ? kept.chip : amounts[0];
}

export const chips = (table) => html`
  <div class="chips" role="group" aria-label="Chip to bet">
    ${denominations(table.view.options).map((amount, at) => html`
      <button class="chip worth-${at}" aria-label="Chip of ${coins(amount)}" aria-pressed=${amount === chosenChip(table)}
        ...${pressable(() => table.keep({ chip: amount }))}>${onChip(amount)}</button>`)}
  </div>`;

export const stakedBy = (view, seat) => sum(view.stakes.filter((stake) => stake.seat === seat).map((stake) => stake.amount));

export const limits = ({ min_bet: least, max_bet: most }) =>
  most < NO_LIMIT ? `Bets run from ${coins(least)} to ${coins(most)}.` : `The least bet is ${coins(least)}.`;

export const takeBack = (table) => button("Take back", table.action({ type: "withdraw" }), "plain");

// "Take back" has a place of its own, so that it never appears under a finger that has just staked.
export function staking(table) {
  const { options } = table.view;
  if (!table.live) return null;
  if ("min_bet" in options) {
    const amount = chosenChip(table);
    const bet = table.action({ type: "bet" }) && (() => table.move({ type: "bet", amount }));
    const label = stakedBy(table.view, table.me) ? "Add to the bet" : "Bet";
    return html`<div key="staking" class="staking">${chips(table)}
      ${actions(table, html`<button class="act" ...${pressable(bet)}>${label} · ${coins(amount)}</button>`, takeBack(table))}${aside(limits(options))}</div>`;
  }
  const holds = table.game.holds?.(options) ?? options.stake;
  const more = holds > options.stake && aside(`Entering holds ${inCoin(holds)}, the most that you could lose. The rest comes back.`);
  return html`<div key="staking" class="staking">
    ${actions(table, button(holds ? `Enter · ${coins(holds)}` : "Enter", table.action({ type: "enter" })), takeBack(table))}${more}</div>`;
}

export const throwing = (table, label = "Throw the dice") =>
  table.view.chance === "seeded" && actions(table, button(label, table.action({ type: "throw" })));

export const comingBack = (table) => offer(table, "I am back", { type: "back" });
