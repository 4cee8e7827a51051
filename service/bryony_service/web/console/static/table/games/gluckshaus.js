import { aside } from "../controls.js";
import { blanks, dice } from "../dice.js";
import { classes, html } from "../html.js";
import { suitSign } from "../cards.js";
import { throwing } from "../stakes.js";
import { count, sum } from "../words.js";

const ROOMS = [12, 10, 11, 8, 7, 9, 5, 6, 3, 2, 4];
const NAMES = { 2: "Lucky Pig", 4: "The house", 7: "Wedding", 12: "King" };

const PIG = html`<svg class="sign" viewBox="0 0 24 24" aria-hidden="true"><path fill-rule="evenodd" d="M3 2l6 2.5a10 10 0 0 1 6 0L21 2l-.7 7A9.5 9 0 1 1 3.7 9zM12 12.5c-6 0-6 6.5 0 6.5s6-6.5 0-6.5zM10.4 14.5a1 1.2 0 1 0 .01 0zM13.6 14.5a1 1.2 0 1 0 .01 0zM8 8.5a1.2 1.2 0 1 0 .01 0zM16 8.5a1.2 1.2 0 1 0 .01 0z" /></svg>`;
const RINGS = html`<svg class="sign rings" viewBox="0 0 24 24" aria-hidden="true"><circle cx="8" cy="12" r="6.5" /><circle cx="16" cy="12" r="6.5" /></svg>`;
const EMBLEMS = { 2: PIG, 4: suitSign("pillars"), 7: RINGS, 12: suitSign("crowns") };

function happened({ happened, pieces }) {
  return {
    put: "left a piece",
    took: "took the piece",
    wedding: "added to the dowry",
    lucky_pig: `cleared ${count(pieces, "piece")} with the Lucky Pig`,
    king: `cleared ${count(pieces, "piece")} as King`,
    room_four: "paid the house a piece",
    nothing: "found the room shut",
  }[happened];
}

function room({ state, view }, number) {
  const pieces = number === 7 ? state.dowry : Number(state.rooms.includes(number));
  const name = number === 4 && !view.options.room_four ? "Shut" : NAMES[number];
  const visited = state.last && sum(state.last.faces) === number;
  return html`
    <li class=${classes("room", `room-${number}`, visited && "visited")} aria-label="Room ${number}${name ? `, ${name}` : ""}: ${count(pieces, "piece")}">
      <b>${number}</b>${EMBLEMS[number]}${name && html`<small>${name}</small>`}
      ${pieces > 0 && html`<span class="piece">${number === 7 && pieces}</span>`}
    </li>`;
}

function board(table) {
  const { last, throws_left: left } = table.state;
  return html`
    <div class="beside">
      <ul class="house" aria-label="The rooms">${ROOMS.map((number) => room(table, number))}</ul>
      <div class="board">
        ${dice(last?.faces ?? blanks(2), { thrown: left, style: "large" })}
        ${aside(last ? `${table.name(last.seat)} ${happened(last)}.` : "The board is empty.")}
        ${throwing(table)}
      </div>
    </div>`;
}

export default {
  holds: ({ stake, purse }) => stake * purse,
  board,
  note({ state }, seat) {
    const { pieces } = state.purses.find((purse) => purse.seat === seat);
    return pieces ? count(pieces, "piece") : "Out";
  },
  prompt: () => "Throw the two dice.",
  news: {
    "draw.thrown": ({ who, faces }) => `${who} threw ${sum(faces)}.`,
    went_out: ({ who }) => `${who} ran out of pieces.`,
  },
};
