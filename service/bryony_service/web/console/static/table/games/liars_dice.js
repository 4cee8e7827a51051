import { actions, aside, gauges, middle, offer, pressable, zone } from "../controls.js";
import { dice, die } from "../dice.js";
import { html } from "../html.js";
import { count } from "../words.js";

const FACES = [1, 2, 3, 4, 5, 6];
const claim = ({ quantity, face }) => count(quantity, ["one", "two", "three", "four", "five", "six"][face - 1], face === 6 ? "sixes" : undefined);

// Built from the state, since a large table has more opening bids than a view lists.
function bidding(table) {
  const last = table.state.bids.at(-1);
  const [least, most] = [(last?.quantity ?? 0) + 1, table.state.dice_in_play];
  const { quantity = least, face = last?.face ?? 6 } = table.picks;
  const step = (label, sign, to) =>
    html`<button class="act plain round" aria-label=${label} ...${pressable(to >= least && to <= most && (() => table.pick({ quantity: to })))}>${sign}</button>`;
  const bid = html`<button class="act" ...${pressable(() => table.move({ type: "bid", quantity, face }))}>Bid ${claim({ quantity, face })}</button>`;
  return [
    !last && html`<div key="faces" class="dice faces" role="group" aria-label="Face to bid">${FACES.map((each) =>
      html`<button aria-label="Face ${each}" aria-pressed=${each === face} ...${pressable(() => table.pick({ face: each }))}>${die(each)}</button>`)}</div>`,
    actions(table, least <= most && html`<span class="stepper">${step("Fewer", "−", quantity - 1)}${bid}${step("More", "+", quantity + 1)}</span>`,
      last && offer(table, "Challenge", { type: "challenge" }, "grave")),
  ];
}

function lifted(table, { cups, bid, showing, loser }) {
  const cup = ({ seat, faces }) => zone(table.name(seat), dice(faces, { style: "small", draw: (face) => die(face, face !== bid.face && "faint") }));
  return html`<div key="lifted" class="board"><p class="rule">The last challenge</p>
    ${aside(`${table.name(bid.seat)} bid ${claim(bid)}, and ${showing} showed. ${table.name(loser)} lost a die.`)}${middle(cups.map(cup))}</div>`;
}

function board(table) {
  const { bids, cup, dice_in_play: inPlay, last_challenge: challenge } = table.state;
  if (table.view.phase !== "playing" && challenge) return lifted(table, challenge);
  const last = bids.at(-1);
  return [
    gauges({ "Dice in play": inPlay }),
    last ? zone(`Bid by ${table.whom(last.seat)}`, html`<span class="claim" role="img" aria-label=${claim(last)}>${last.quantity} × ${die(last.face)}</span>`) : aside("Nobody has bid yet."),
    cup && zone("Your cup", dice(cup, { style: "cup" })),
    table.turn && bidding(table),
    challenge && lifted(table, challenge),
  ];
}

export default {
  board,
  note(table, seat) {
    const { dice } = table.player(seat);
    const bid = table.state.bids.findLast((bid) => bid.seat === seat);
    return dice ? count(dice, "die", "dice") + (bid ? ` · bid ${claim(bid)}` : "") : "Out";
  },
  prompt: ({ state }) => (state.bids.length ? `Bid more than ${claim(state.bids.at(-1))}, or challenge.` : "Open: how many of all the dice show one face?"),
  news: {
    bid_made: ({ who, move }) => `${who} bid ${claim(move)}.`,
    challenged: ({ who }) => `${who} challenged.`,
    cups_lifted: ({ name, bid, showing, loser }) => `The cups hid ${claim({ quantity: showing, face: bid.face })}. ${name(loser)} lost a die.`,
    "draw.thrown": () => null,
  },
};
