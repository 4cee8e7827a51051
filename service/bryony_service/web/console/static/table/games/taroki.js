import { bySuit, choice, hand, pickedFrom, row } from "../cards.js";
import { actions, aside, button, gauges, offer, toggled, zone } from "../controls.js";
import { handToPlay, promptToPlay, trick } from "../tricks.js";
import { capital, count } from "../words.js";

const SWAPPED = 3;
const POINTS = { the_green_man: 22, the_world: 21, the_caduceus: 2 };

const said = (call) => (call === "no_bid" ? "No Bid" : capital(call));
const outcome = ({ caller, call, made }, name) => `${name(caller)} called ${said(call)}, and ${made ? "made it" : "failed"}.`;

// Any three for any three: there are more swaps than a view lists.
function swapping(table) {
  const { gives = [], takes = [] } = table.picks;
  const picker = (part, picked) => ({ picked, action: (_, key) => () => table.pick({ [part]: toggled(picked, key, SWAPPED) }) });
  const { widow, hand: held } = table.state;
  const ready = gives.length === SWAPPED && takes.length === SWAPPED;
  return [
    choice(table, "The widow", widow, picker("takes", takes)),
    hand(table, picker("gives", gives), bySuit(table, held)),
    aside(`Taking ${takes.length} of ${SWAPPED}, giving ${gives.length} of ${SWAPPED}.`),
    actions(table, button("Swap", ready && (() => table.move({ type: "swap", gives: pickedFrom(held, gives), takes: pickedFrom(widow, takes) })))),
  ];
}

function stage(table) {
  const { stage, widow, last_hand: last } = table.state;
  if (table.view.phase !== "playing") return [last && aside(outcome(last, table.name)), trick(table)];
  if (stage === "playing") return [trick(table), handToPlay(table)];
  if (stage === "swapping") return table.turn ? swapping(table) : [zone("The widow", row(table, widow)), handToPlay(table)];
  return [
    last && aside(`Last hand: ${outcome(last, table.name)}`),
    handToPlay({ ...table, turn: false }),
    actions(table, offer(table, "No Bid", { type: "no_bid" }, "plain"), offer(table, "Consolation", { call: "consolation" }), offer(table, "Game", { call: "game" })),
  ];
}

export default {
  deck: "taroki",
  points: ({ id, suit, rank }) => POINTS[id] ?? (suit !== "trumps" && rank > 4 ? 10 : null),
  board(table) {
    const { hand_number: number, call, caller } = table.state;
    return [gauges({ Hand: number, ...(call && { [`Call by ${table.whom(caller)}`]: said(call) }), "To win": 500 }), ...stage(table)];
  },
  note(table, seat) {
    const player = table.player(seat);
    const now = table.state.stage === "playing" ? `${count(player.points, "point")} taken` : player.said && said(player.said);
    return `Score ${player.score}${now ? ` · ${now}` : ""}`;
  },
  prompt(table) {
    if (table.state.stage === "playing") return promptToPlay(table);
    return table.state.stage === "swapping" ? "Pick three cards to take from the widow, and three to give." : "Make your call. Consolation lets you swap with the widow.";
  },
  news: {
    passed: ({ who }) => `${who} said No Bid.`,
    bid_made: ({ who, move }) => `${who} bid ${said(move.call)}.`,
    swapped: ({ who, move, cards }) => `${who} gave ${cards(move.gives)} for ${cards(move.takes)}.`,
    hand_scored: ({ data, name }) => outcome(data, name),
  },
};
