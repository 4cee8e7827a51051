import { hand, row, stock } from "../cards.js";
import { actions, aside, button, gauges, middle, zone } from "../controls.js";
import { coins, count, sum } from "../words.js";

const TARGET = 14;

function showdown(table) {
  return middle(table.state.players.map(({ seat, shown }) => {
    const total = sum(shown.map((id) => table.deck.get(id).rank));
    return zone(table.name(seat), [row(table, shown, "small"), aside(`${total}${total > TARGET ? ", over" : ""}${seat === table.state.caller ? " · called" : ""}`)]);
  }));
}

export default {
  deck: "kruth",
  board(table) {
    const { players, total, turn, stock: left, discards } = table.state;
    if (players.some(({ shown }) => shown.length)) return showdown(table);
    return [
      gauges({ Turn: `${turn} of 20`, ...(total !== null && { "Your total": total > TARGET ? `${total}, over` : total }) }),
      middle(stock("Stock", left), stock("Discards", discards)),
      hand(table, { action: (card) => table.action({ type: "discard", card }) }),
      actions(table, button("Draw a card", table.action({ type: "draw" })), button("Call", table.action({ type: "call" }), "grave")),
    ];
  },
  note: (table, seat) => `Bet ${coins(table.player(seat).bet)} · ${count(table.player(seat).cards, "card")}`,
  prompt: (table) => (table.action({ type: "call" }) ? "Draw, tap a card to discard it, or call." : "Draw, or tap a card to discard it."),
  news: {
    discarded: ({ who, move, cards }) => `${who} discarded ${cards([move.card])}.`,
    called: ({ who }) => `${who} called.`,
  },
};
