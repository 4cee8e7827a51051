// A round's events as sentences. They are in the past tense, which suits "You" as well as a name.

import { named } from "./cards.js";
import { load } from "./games.js";
import { coins, count, inCoin, nameOf, sum } from "./words.js";

const VOIDS = {
  not_enough_players: "Too few entered in time.",
  no_witness: "The witness did not sign in time.",
  table_closed: "The table closed.",
  options_changed: "The table's terms changed, so a new round opened.",
};

function voided({ cause, results = [] }) {
  const items = results.flatMap((result) => result.items);
  const held = sum(items.filter((item) => item.imprisoned).map((item) => item.stake));
  return [
    VOIDS[cause] ?? "The house voided the round.",
    held && `The ${inCoin(held)} in prison stayed there, for the next spin.`,
    items.some((item) => !item.imprisoned) && `The ${held ? "other " : ""}stakes went back.`,
  ].filter(Boolean).join(" ");
}

const sentHome = ({ prisoners, name }) => prisoners.map(({ seat, amount }) => `${name(seat)} got ${coins(amount)} back.`).join(" ");

// By an event's whole type, or by what follows the game's name.
const ANYWHERE = {
  entered: ({ who }) => `${who} entered.`,
  bet_placed: ({ who, move }) => `${who} bet ${coins(move.amount)}.`,
  withdrawn: ({ who }) => `${who} took back the stake.`,
  came_back: ({ who }) => `${who} came back.`,
  card_played: ({ who, move, cards }) => `${who} played ${cards([move.card])}.`,
  drew: ({ who }) => `${who} drew a card.`,
  passed: ({ who }) => `${who} passed.`,
  "round.started": () => "Betting closed.",
  "round.witnessed": () => "The witness signed for the bets.",
  "round.voided": voided,
  "round.prisoners_freed": (facts) => `The zero was corrected, so its prisoners went free. ${sentHome(facts)}`,
  "round.prisoners_released": (facts) => `A manager released the prisoners. ${sentHome(facts)}`,
  "round.clock_stopped": () => "The house stopped the clock.",
  "round.clock_started": () => "The clock started again.",
  "draw.thrown": ({ seat, who, faces }) => `${seat ? who : "The banker"} threw ${faces.join("-")}.`,
  "cards.turned_up": ({ data, cards }) => `Turned up: ${cards(data.cards)}.`,
  "cards.shown": ({ who, data, cards }) => `${who} showed ${cards(data.cards)}.`,
  "cards.trick_taken": ({ name, winner, points }) => `${name(winner)} took the trick${points ? `, and ${count(points, "point")}` : ""}.`,
};

// Null for an event that is withheld, or not worth telling.
export async function tell(event, view, names = {}) {
  if (!event.type) return null;
  const { game, deck } = await load(view.game);
  const kind = event.type.replace(`${view.game}.`, "");
  const { data } = event;
  const name = (seat) => nameOf(view, names, seat);
  const facts = { ...data, data, name, who: name(data.seat), cards: (ids) => named(deck, ids) };
  const sentence = (game.news?.[kind] ?? ANYWHERE[kind])?.(facts) ?? null;
  return sentence && data.automatic ? `Out of time: ${sentence}` : sentence;
}
