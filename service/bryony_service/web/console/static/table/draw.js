// Draws any view of any table: for a player, a spectator, a dealer, or a step of an old round. It needs table.css.

import { aside } from "./controls.js";
import { keepingFocus } from "./focus.js";
import { load } from "./games.js";
import { classes, html, render } from "./html.js";
import { comingBack, stakedBy, staking } from "./stakes.js";
import { coins, nameOf } from "./words.js";

const DOUBLE_TAP = { ms: 400, pixels: 24 };

const memories = new WeakMap();

// Call it again with each new view. Of the options:
//   names    maps players' ids to their names. Anyone else is known by their seat
//   onMove   is given each move that the view's `as` player makes, and the view. Without it, nothing can be pressed
//   ended    is the last view of the round before, to be shown while betting is open
//   unsure   says that a move of the viewer's has had no answer, so their stake may be more than the view shows
// It gives what the viewer is asked to do in play, or null.
export async function drawTable(root, view, options = {}) {
  const memory = memories.get(root) ?? remember(root);
  const call = ++memory.calls;
  const loaded = await load(view.game);
  if (call !== memory.calls) return null; // A later view came while the game was loading.
  const moment = `${view.round} ${view.step} ${view.as}`;
  if (memory.moment !== moment) Object.assign(memory, { moment, picks: {} });
  const make = () => tableFor(view, loaded, options, memory);
  memory.redraw = () => keepingFocus(root, () => render(felt(make()), root));
  memory.redraw();
  const table = make();
  return table.turn ? table.game.prompt(table) : null;
}

function remember(root) {
  const memory = { calls: 0, kept: {}, picks: {} };
  root.addEventListener("click", (event) => (memory.click = event), true);
  root.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  root.replaceChildren();
  memories.set(root, memory);
  return memory;
}

// The second half of a double tap would stake again, or play whichever card has slid under the finger.
function secondTap({ click, moved }) {
  if (!click?.detail || !moved) return false;
  if (click.detail > 1) return click.timeStamp - moved.timeStamp < 2 * DOUBLE_TAP.ms;
  // Not every phone counts taps.
  const near = Math.hypot(click.clientX - moved.clientX, click.clientY - moved.clientY) < DOUBLE_TAP.pixels;
  return matchMedia("(any-pointer: coarse)").matches && near && click.timeStamp - moved.timeStamp < DOUBLE_TAP.ms;
}

function tableFor(view, loaded, { names = {}, onMove, ended, unsure }, memory) {
  const seatOf = (player) => view.seats.find((sitter) => sitter.player === player)?.seat;
  const me = seatOf(view.as);
  const live = Boolean(onMove && me);
  const name = (seat) => nameOf(view, names, seat);

  function move(made) {
    if (secondTap(memory)) return;
    memory.moved = memory.click;
    onMove(made, view);
  }

  const changing = (part) => (changes) => {
    Object.assign(memory[part], changes);
    memory.redraw();
  };

  return {
    ...loaded, view, state: view.state, me, live, name, move, unsure,
    turn: live && view.to_move.includes(view.as),
    toMove: view.to_move.map(seatOf),
    whom: (seat) => (seat === me ? "you" : name(seat)),
    player: (seat) => view.state.players?.find((player) => player.seat === seat),
    ended: ended?.phase === "settled" && ended.round === view.last_round ? tableFor(ended, loaded, { names }, memory) : null,
    // What makes the first listed move with these fields, or null if none is listed.
    action(fields) {
      const found = live && view.moves.find((listed) => Object.entries(fields).every(([key, value]) => listed[key] === value));
      return found ? () => move(found) : null;
    },
    // Choices on the way to a move. Those that are picked last for one turn, and those that are kept for good.
    picks: memory.picks, pick: changing("picks"),
    kept: memory.kept, keep: changing("kept"),
  };
}

const inPlay = (table) => Object.keys(table.state).length > 0;

function felt(table) {
  const { view } = table;
  return html`
    <div class=${classes("felt", `game-${view.game}`, table.turn && "my-turn")} role="group" aria-label="The table" data-region tabindex="-1"
      data-phase=${view.phase} data-position=${view.position}>
      ${seats(table)}
      ${table.action({ type: "back" }) && html`<div key="away" class="away">${aside("Your time ran out twice, so the house is moving for you.")}${comingBack(table)}</div>`}
      <div key="board" class="board">${board(table)}</div>
    </div>`;
}

function board(table) {
  const { game, view, ended } = table;
  if (view.phase === "closed") return aside("This table is closed.");
  if (inPlay(table)) return game.board(table);
  if (game.betting) return game.betting(table);
  if (view.phase !== "betting") return aside("This round ended before play began.");
  if (!ended) return [staking(table), html`<p key="name" class="lettering">${view.status === "open" && !view.game_off ? "Place your stakes" : "No stakes for now"}</p>`];
  return [staking(table), html`<div key="ended" class="ended"><p class="rule">How the last round ended</p>${seats(ended)}<div class="board">${game.board(ended)}</div></div>`];
}

function seats(table) {
  const { view } = table;
  if (!view.seats.length) return view.phase !== "closed" && aside("Nobody is seated yet.");
  const plaque = ({ seat, player }) => {
    const entered = view.stakes.some((stake) => stake.seat === seat);
    const staked = stakedBy(view, seat);
    const waiting = view.phase === "betting" ? "No stake yet" : "Sitting out";
    const known = !entered ? waiting : (inPlay(table) && table.game.note?.(table, seat)) || (staked ? `Staked ${coins(staked)}` : "Entered");
    const note = table.unsure && seat === table.me ? "No answer yet" : known;
    const moving = table.toMove.includes(seat) || view.awaiting?.player === player;
    return html`
      <li key=${seat} class=${classes("plaque", seat === table.me && "mine", moving && "moving", !entered && "idle")}>
        <b><bdi>${table.name(seat)}</bdi></b>
        <span>${view.away.includes(player) && html`<em>Away · </em>`}${note}${moving && html`<span class="unseen">, to move</span>`}</span>
      </li>`;
  };
  return html`<ol key="seats" class="plaques" aria-label="Players">${view.seats.map(plaque)}</ol>`;
}
