import { choice, hand, named, pickedFrom } from "../cards.js";
import { actions, aside, button, gauges, toggled } from "../controls.js";
import { count, listed, sum } from "../words.js";

const HONOURS = { cards: "most cards", books: "most Books", seven_of_books: "the 7 of Books", prime: "the prime" };

function scored({ sides }, name) {
  return sides.map(({ seats, sweeps, honours, scored }) => {
    const reasons = [...honours.map((honour) => HONOURS[honour]), ...(sweeps ? [count(sweeps, "sweep")] : [])];
    return `${listed(seats.map(name))} scored ${scored}${scored ? ` (${reasons.join(", ")})` : ""}.`;
  }).join(" ");
}

// Any cards with the right total may be taken, and there can be thousands of ways: more than a view lists.
function board(table) {
  const { state, deck } = table;
  const { shown = [], taken = [] } = table.picks;
  const [card] = pickedFrom(state.hand, shown);
  const takes = pickedFrom(state.table, taken);
  const total = sum(takes.map((id) => deck.get(id).rank));
  const value = deck.get(card)?.rank;
  const last = state.last_play;
  const lastPlay = last && `${table.name(last.seat)} ${last.takes.length ? `took ${named(deck, last.takes)} with` : "dropped"} ${named(deck, [last.card])}.`;
  const reckoning = takes.length ? `The cards picked total ${total}${card ? `, and yours is worth ${value}` : ""}.` : card && `Pick table cards that total ${value}, or drop it.`;
  return [
    gauges({ Hand: state.hand_number, Stock: state.stock, "To win": 11 }),
    choice(table, "On the table", state.table, { picked: taken, action: (_, key) => () => table.pick({ taken: toggled(taken, key) }) }),
    hand(table, { picked: shown, action: (_, key) => () => table.pick({ shown: toggled(shown, key, 1) }) }),
    actions(table,
      button("Capture", card && total === value && (() => table.move({ type: "capture", card, takes }))),
      button("Drop", card && !takes.length && table.action({ type: "drop", card }), "plain")),
    (reckoning || lastPlay) && aside(reckoning || lastPlay),
    state.last_hand && aside(`Hand ${state.last_hand.hand_number}: ${scored(state.last_hand, table.name)}`),
  ];
}

export default {
  deck: "dorlish",
  board,
  note({ state, me }, seat) {
    const side = state.sides.findIndex(({ seats }) => seats.includes(seat));
    const { seats, score, captured, sweeps } = state.sides[side];
    return [
      seat !== me && seats.includes(me) && "Partner",
      !me && seats.length > 1 && `Side ${side + 1}`,
      `Score ${score}`,
      `${captured} taken`,
      sweeps && `${sweeps} swept`,
    ].filter(Boolean).join(" · ");
  },
  prompt: () => "Pick a card of yours, and table cards that add up to it.",
  news: {
    captured: ({ who, move, cards }) => `${who} took ${cards(move.takes)} with ${cards([move.card])}.`,
    dropped: ({ who, move, cards }) => `${who} dropped ${cards([move.card])}.`,
    swept: ({ who }) => `${who} swept the table.`,
    leftovers_taken: ({ who, data }) => `${who} took the ${count(data.cards.length, "card")} left over.`,
    hand_scored: ({ data, name }) => scored(data, name),
  },
};
