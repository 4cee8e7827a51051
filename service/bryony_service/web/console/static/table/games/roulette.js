import { actions, aside, offer, pressable } from "../controls.js";
import { followArrows, roving } from "../focus.js";
import { classes, html } from "../html.js";
import { SPOTS, colourOf, spotKey, spotName } from "../mat.js";
import { chips, chosenChip, limits, onChip, takeBack } from "../stakes.js";
import { capital, coins, sum } from "../words.js";

const WHEEL = [0, 32, 15, 19, 4, 21, 2, 25, 17, 34, 6, 27, 13, 36, 11, 30, 8, 23, 10, 5, 24, 16, 33, 1, 20, 14, 31, 9, 22, 18, 29, 7, 28, 12, 35, 3, 26];
const SLICE = 360 / WHEEL.length;

const called = (pocket) => (pocket ? `${pocket}, ${colourOf(pocket)}` : "zero");

function wheel(pocket, round) {
  const turned = pocket === null ? 0 : -SLICE * WHEEL.indexOf(pocket);
  return html`
    <svg key=${round} class=${classes("wheel", pocket !== null && "spun")} viewBox="-60 -60 120 120" aria-hidden="true">
      <circle class="rim" r="58" />
      <g class="head"><g transform="rotate(${turned})">
        ${WHEEL.map((number, at) => html`<g transform="rotate(${at * SLICE})">
          <path class=${colourOf(number)} d="M-4.5-52.8h9L2.9-34h-5.8z" /><text y="-46">${number}</text></g>`)}
      </g></g>
      <circle class="cone" r="34" />
      ${pocket !== null && html`<circle class="ball" cy="-39" r="3.4" /><circle class=${colourOf(pocket)} r="25" /><text class="pocket" y="10">${pocket}</text>`}
      ${pocket === null && html`<path class="turret" d="M-18 0h36M0-18v36" /><circle class="turret" r="4" />`}
    </svg>`;
}

function spot(table, place, stakes, pocket) {
  const { kind, numbers, covers, text } = place;
  const key = spotKey(place);
  const here = stakes.get(key) ?? [];
  const mine = sum(here.filter((stake) => stake.seat === table.me).map((stake) => stake.amount));
  const others = sum(here.map((stake) => stake.amount)) - mine;
  if (!table.live && place.onLine && !here.length) return null;
  const straight = kind === "straight";
  const attributes = {
    key,
    class: classes(
      "spot", place.onLine ? `on-line ${kind}` : straight ? `number ${colourOf(numbers[0])}` : `outside ${kind}`,
      straight && numbers[0] === pocket && "landed", straight && table.kept.covers?.includes(numbers[0]) && "covered",
    ),
    style: { "--along": place.along, "--across": place.across, "--length": place.length ?? 1, "--width": place.width ?? 1 },
    "aria-label": spotName(kind, numbers) + (mine ? `: your ${coins(mine)}` : "") + (others ? `: ${coins(others)} from others` : ""),
  };
  const prison = here.some((stake) => stake.prisoner) && "prisoner";
  const content = [
    text && html`<span class="text">${text}</span>`,
    here.length > 0 && html`<span class="laid">
      ${others > 0 && html`<span class=${classes("chip theirs", !mine && prison)}>${onChip(others)}</span>`}
      ${mine > 0 && html`<span class=${classes("chip own", prison)}>${onChip(mine)}</span>`}</span>`,
  ];
  if (!table.live) return html`<span role="img" ...${attributes}>${content}</span>`;
  // The house decides whether this spot can take this chip, and says why not.
  const bet = table.view.phase === "betting" && (() => table.move({ type: "bet", kind, numbers, amount: chosenChip(table) }));
  const { tabindex, onFocus } = roving(table, key, "red");
  const light = (on) => table.keep({ covers: on && !straight ? covers : null });
  return html`<button ...${attributes} ...${pressable(bet)} tabindex=${tabindex} title="${spotName(kind, numbers)}, pays ${36 / covers.length - 1} to 1"
    onFocus=${() => (onFocus(), light(true))} onPointerEnter=${() => light(true)} onPointerLeave=${() => light(false)}>${content}</button>`;
}

function mat(table, pocket) {
  const stakes = new Map();
  for (const stake of table.view.stakes) stakes.set(spotKey(stake), [...(stakes.get(spotKey(stake)) ?? []), stake]);
  return html`<div key="mat" class="mat" role="group" aria-label="The mat" onKeyDown=${followArrows}>${SPOTS.map((place) => spot(table, place, stakes, pocket))}</div>`;
}

const spin = (pocket, round, heading, ...more) =>
  html`<div key="spin" class="spin">${wheel(pocket, round)}<div><p class="call">${heading}</p>${more}</div></div>`;

function betting(table) {
  const pocket = table.ended?.state.pocket ?? null;
  const open = table.view.status === "open" && !table.view.game_off;
  const help = `${table.live ? "Tap a number, or a dot between numbers. " : ""}${limits(table.view.options)}`;
  return [
    spin(pocket, table.ended?.view.round, pocket === null ? (open ? "Place your bets" : "No bets for now") : `Last spin: ${called(pocket)}`, aside(help)),
    mat(table, pocket),
    table.live && table.view.phase === "betting" && html`<div key="rack" class="rack">${chips(table)}${takeBack(table)}</div>`,
  ];
}

function board(table) {
  const { pocket, undecided } = table.state;
  const choices = undecided.filter((bet) => table.turn && bet.seat === table.me).map(({ kind, amount }) => html`
    <div key=${kind} class="prison">${aside(`Your ${coins(amount)} on ${kind}:`)}${actions(table,
      offer(table, `Reclaim ${coins(Math.floor(amount / 2))} from ${kind}`, { type: "reclaim", kind }),
      offer(table, `Imprison ${kind}`, { type: "imprison", kind }, "plain"))}</div>`);
  return [spin(pocket, table.view.round, pocket === null ? "No more bets" : capital(called(pocket))), choices, mat(table, pocket)];
}

export default {
  betting,
  board,
  prompt: () => "Take back half, or leave it all in prison for the next spin to decide.",
  news: {
    bet_placed: ({ who, move }) => `${who} put ${coins(move.amount)} on ${spotName(move.kind, move.numbers).toLowerCase().replace("straight ", "")}.`,
    reclaimed: ({ who, move }) => `${who} reclaimed half of the bet on ${move.kind}.`,
    imprisoned: ({ who, move }) => `${who} left the bet on ${move.kind} in prison.`,
    "draw.thrown": ({ faces }) => `The ball landed on ${called(faces[0])}.`,
  },
};
