import { hand, pickedFrom, row, stock } from "../cards.js";
import { actions, button, gauges, middle, toggled, zone } from "../controls.js";
import { count } from "../words.js";

function board(table) {
  const { state, deck } = table;
  const { picked = [] } = table.picks;
  const cards = pickedFrom(state.hand, picked);
  const mood = (id) => deck.get(id).rank;
  const inSet = (id) => state.hand.filter((other) => mood(other) === mood(id)).length > 1;
  // A card of another mood starts a new set.
  const pick = (id, key) => inSet(id) && (() => table.pick({ picked: cards.length && mood(cards[0]) !== mood(id) ? [key] : toggled(picked, key) }));
  return [
    gauges({ "Out at": count(state.limit, "card"), "Penalty to pass on": state.penalty }),
    middle(stock("Stock", state.stock), state.laid.length ? zone("Laid this turn", row(table, state.laid.flat(), "small")) : zone("Discards", row(table, state.discards.slice(-1)))),
    hand(table, { picked, action: pick }),
    actions(table,
      button("Discard the set", cards.length > 1 && (() => table.move({ type: "discard", cards }))),
      button("Pass", table.action({ type: "pass" }), "plain")),
  ];
}

export default {
  deck: "kruth",
  board,
  note: (table, seat) => (table.player(seat).out ? "Out" : count(table.player(seat).cards, "card")),
  prompt: (table) => (table.action({ type: "discard" }) ? "Pick two or more cards of one mood to discard, or pass." : "You hold no set, so pass."),
  news: {
    discarded: ({ who, move, cards }) => `${who} discarded ${cards(move.cards)}.`,
    penalised: ({ who, combos, large_sets: large }) => `${who} had to draw ${count(combos + large, "more card")}.`,
    limit_fell: ({ limit }) => `The limit fell to ${limit}.`,
    went_out: ({ who, held }) => `${who} went out, holding ${count(held, "card")}.`,
  },
};
