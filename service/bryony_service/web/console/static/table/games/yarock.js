import { handToPlay, promptToPlay, trick } from "../tricks.js";
import { count } from "../words.js";

export default {
  deck: "avarine",
  board: (table) => [trick(table), handToPlay(table)],
  note: (table, seat) => count(table.player(seat).tricks, "trick"),
  prompt: promptToPlay,
};
