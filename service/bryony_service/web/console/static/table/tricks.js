// What the trick-taking games share.

import { bySuit, card, gap, hand } from "./cards.js";
import { zone } from "./controls.js";
import { classes, html } from "./html.js";

const played = (table, cards, winner) => cards.map(({ seat, card: id }) =>
  html`<span key=${id} class=${classes("played", seat === winner && "winner")}>${card(table, id)}<small>${table.name(seat)}</small></span>`);

// A finished trick stays in sight until the next is led.
export function trick(table) {
  const { trick, last_trick: last } = table.state;
  if (!trick.length && last) {
    return zone(`Last trick, to ${table.whom(last.winner)}`, html`<span class="cards trick">${played(table, last.cards, last.winner)}</span>`);
  }
  return zone("This trick", html`<span class="cards trick">${trick.length ? played(table, trick) : html`<span class="played">${gap()}<small>No lead yet</small></span>`}</span>`);
}

export const handToPlay = (table) =>
  hand(table, { action: (id) => table.action({ type: "play", card: id }) }, bySuit(table, table.state.hand));

export function promptToPlay({ state, deck }) {
  return state.trick.length ? `Answer the ${deck.get(state.trick[0].card).name.replace(/^The /, "")}.` : "Lead any card.";
}
