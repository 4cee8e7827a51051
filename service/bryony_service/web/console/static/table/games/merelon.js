import { actions, aside, button, offer, pressable } from "../controls.js";
import { followArrows, roving } from "../focus.js";
import { classes, html } from "../html.js";
import { count } from "../words.js";

const POINTS = "a7 d7 g7 b6 d6 f6 c5 d5 e5 a4 b4 c4 e4 f4 g4 c3 d3 e3 b2 d2 f2 a1 d1 g1".split(" ");
const COLOURS = ["ivory", "ebony"];

const sideOf = (state, seat) => state.sides.findIndex((side) => side.seat === seat);

function tap(table, at) {
  const { from } = table.picks;
  const lift = table.action({ type: "move", from: at }) && (() => table.pick({ from: from === at ? null : at }));
  return table.action({ type: "place", to: at }) ?? table.action({ type: "remove", at }) ?? (from && table.action({ type: "move", from, to: at })) ?? lift;
}

function point(table, at) {
  const side = table.state.sides.findIndex(({ men }) => men.includes(at));
  const action = tap(table, at);
  const attributes = {
    key: at,
    class: classes("point", COLOURS[side], action && "open", action && table.state.removing && "prey"),
    style: { gridColumn: `${at.charCodeAt(0) - 96}`, gridRow: `${8 - at[1]}` },
    "aria-label": `${at}: ${side < 0 ? "empty" : table.state.sides[side].seat === table.me ? "your man" : `${COLOURS[side]} man`}`,
  };
  if (!table.live) return html`<span role="img" ...${attributes}></span>`;
  return html`<button ...${attributes} ...${pressable(action)} ...${roving(table, at, "a7")} aria-pressed=${table.picks.from === at || null}></button>`;
}

const resigning = (table) => table.picks.resigning
  ? [button("Play on", () => table.pick({ resigning: false }), "plain"), offer(table, "Yes, resign", { type: "resign" }, "grave")]
  : button("Resign…", table.turn && (() => table.pick({ resigning: true })), "plain");

export default {
  board: (table) => [
    html`<div key="morris" class="morris" role="group" aria-label="The board" onKeyDown=${followArrows}>
      <svg viewBox="0 0 14 14" aria-hidden="true"><path d="M1 1h12v12H1zM3 3h8v8H3zM5 5h4v4H5zM7 1v4M7 9v4M1 7h4M9 7h4" />
        ${[..."abcdefg"].map((file, at) => html`<text x=${2 * at + 1} y="14.1">${file}</text><text x="-.05" y=${13.15 - 2 * at}>${at + 1}</text>`)}</svg>
      ${POINTS.map((at) => point(table, at))}
    </div>`,
    table.state.turns_left <= 30 && table.view.phase === "playing" && aside(`The game is drawn in ${count(table.state.turns_left, "turn")}.`),
    actions(table, resigning(table)),
  ],
  note({ state }, seat) {
    const side = sideOf(state, seat);
    const { men, in_hand: inHand, flying } = state.sides[side];
    return html`<i class="man ${COLOURS[side]}" role="img" aria-label=${COLOURS[side]}></i> ${inHand ? `${inHand} to place` : count(men.length, "man", "men")}${flying && ", flying"}`;
  },
  prompt(table) {
    if (table.state.removing) return "A mill! Take one of the other side's men.";
    return table.action({ type: "place" }) ? "Place a man on an empty point." : "Tap one of your men, then where it goes.";
  },
  news: {
    man_placed: ({ who, move }) => `${who} placed a man on ${move.to}.`,
    man_moved: ({ who, move }) => `${who} moved from ${move.from} to ${move.to}.`,
    man_removed: ({ who, move }) => `${who} closed a mill, and took the man on ${move.at}.`,
    resigned: ({ who }) => `${who} resigned.`,
  },
};
