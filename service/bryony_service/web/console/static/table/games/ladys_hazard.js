import { aside, middle, zone } from "../controls.js";
import { blanks, dice } from "../dice.js";
import { throwing } from "../stakes.js";
import { capital, coins, signed } from "../words.js";

const meaning = (cast) => (!cast ? "Yet to throw" : cast.means === "point" ? `Point ${cast.point}` : cast.means === "nothing" ? "Nothing: again" : capital(cast.means));
const cast = (title, thrown, style) => zone(title, [dice(thrown?.faces ?? blanks(3), { style }), aside(meaning(thrown))]);

export default {
  board: (table) => [
    cast("The banker", table.state.banker, "large"),
    middle(table.state.bets.map((bet) => cast(table.name(bet.seat), bet.throw))),
    throwing(table),
  ],
  note({ state }, seat) {
    const { amount, net } = state.bets.find((bet) => bet.seat === seat);
    return net === null ? `Bet ${coins(amount)}` : net ? `Bet ${coins(amount)} · ${signed(net)}` : "Bet returned";
  },
  prompt: ({ state, view }) => `Beat a point of ${state.banker.point}, or throw ${view.options.cee_lo ? "high" : "low"}.`,
};
