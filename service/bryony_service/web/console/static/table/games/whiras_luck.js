import { back, hand, row } from "../cards.js";
import { actions, aside, middle, offer, zone } from "../controls.js";
import { html } from "../html.js";

function place(table, { seat, shown, discarded }) {
  const card = shown.length ? row(table, shown) : html`<span class="cards">${back()}</span>`;
  return zone(table.name(seat), html`<span class="cards">${card}${discarded && row(table, [discarded], "small spent")}</span>`);
}

export default {
  deck: "kruth",
  board(table) {
    const over = table.state.players.some(({ shown }) => shown.length);
    return [
      middle(table.state.players.filter(({ seat }) => over || seat !== table.me).map((player) => place(table, player))),
      !over && hand({ ...table, live: false }, {}),
      actions(table, offer(table, "Keep", { type: "keep" }), offer(table, "Replace", { type: "replace" }, "plain")),
      aside("The lowest card loses. Between equal moods, Water is lowest, then Stone, Sun and Wind."),
    ];
  },
  note(table, seat) {
    const { chosen, discarded } = table.player(seat);
    return !chosen ? "Yet to choose" : discarded ? "Replaced" : "Kept";
  },
  prompt: () => "Keep your card, or replace it with an unseen one.",
  news: {
    kept: ({ who }) => `${who} kept the card.`,
    replaced: ({ who }) => `${who} took a new card.`,
    entertainment_owed: ({ who, card, cards }) => `${who} held the lowest card, ${cards([card])}, and must entertain the table.`,
  },
};
