import { row, stock, suitSign } from "../cards.js";
import { middle, zone } from "../controls.js";
import { html } from "../html.js";
import { handToPlay, promptToPlay, trick } from "../tricks.js";
import { capital, count } from "../words.js";

const WEAKNESS = { nobles: "monks", monks: "merchants", merchants: "magi", magi: "nobles" };

const circle = () => html`<p key="circle" class="remark weaknesses">Each suit is trumped by the next:<br />
  ${[...Object.keys(WEAKNESS), "nobles"].map((suit, at) => html`${at > 0 && " › "}<span>${suitSign(suit)}${capital(suit)}</span>`)}</p>`;

export default {
  deck: "minor_arcana",
  board(table) {
    const { prize, stock: left } = table.state;
    return [middle(trick(table), prize && [zone("Prize", row(table, [prize])), stock("Stock", left)]), handToPlay(table), table.view.phase === "playing" && circle()];
  },
  note: (table, seat) => (table.state.part === 1 ? count(table.player(seat).tricks, "prize") : `${table.player(seat).tricks} of 7 tricks`),
  prompt(table) {
    const lead = table.deck.get(table.state.trick[0]?.card);
    return promptToPlay(table) + (lead ? ` ${capital(WEAKNESS[lead.suit])} of ${lead.rank} or more trump it.` : "");
  },
  news: { prize_taken: ({ who, card, cards }) => `${who} won the prize, ${cards([card])}.` },
};
