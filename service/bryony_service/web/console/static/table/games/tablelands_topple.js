import { hand, row, stock } from "../cards.js";
import { actions, gauges, middle, offer, zone } from "../controls.js";
import { capital, coins, count } from "../words.js";

const MOST_ANTE = 5;

export default {
  deck: "kruth",
  holds: ({ stake }) => MOST_ANTE * stake,
  board(table) {
    const { ante, top, stock: left } = table.state;
    return [
      gauges({ Ante: `${ante} of ${MOST_ANTE}`, "Each loser pays": coins(ante * table.view.options.stake) }),
      middle(zone("To cover", row(table, top ? [top] : [])), stock("Stock", left)),
      hand(table, { action: (card) => table.action({ type: "discard", card }) }),
      actions(table, offer(table, "Draw a card", { type: "draw" }), offer(table, "Pass", { type: "pass" })),
    ];
  },
  note: (table, seat) => count(table.player(seat).cards, "card"),
  prompt(table) {
    const { name, suit } = table.deck.get(table.state.top);
    return table.action({ type: "discard" }) ? `Cover it with any ${name.split(" ")[0]}, or any ${capital(suit)}.` : "None of your cards fits.";
  },
  news: {
    discarded: ({ who, move, cards }) => `${who} laid ${cards([move.card])}.`,
    ante_changed: ({ ante, by }) => `The ante ${by > 0 ? "rose" : "fell"} to ${ante}.`,
  },
};
