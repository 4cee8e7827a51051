import { aside, gauges, middle, zone } from "../controls.js";
import { blanks, dice, talus } from "../dice.js";
import { throwing } from "../stakes.js";
import { coins, sum } from "../words.js";

const NAMES = { lady: "The Lady", senio: "Senio", vultures: "The Vultures", dogs: "The Dogs" };

function cast(table, { seat, faces, name }) {
  const best = table.state.best.includes(seat);
  const called = faces ? `${NAMES[name] ?? `A total of ${sum(faces)}`}${best ? " · best" : ""}` : "Yet to throw";
  return zone(table.name(seat), [dice(faces ?? blanks(4), { draw: talus }), aside(called)], best && "best");
}

export default {
  holds: ({ stake }) => 10 * stake,
  board: (table) => [
    gauges({ [table.state.doubled ? "Pot, doubled" : "Pot"]: coins(table.state.pot) }),
    middle(table.state.players.map((player) => cast(table, player))),
    throwing(table, "Throw the bones"),
  ],
  note: (table, seat) => `Put in ${coins(table.player(seat).put_in)}`,
  prompt: () => "Throw the four tali.",
};
