// Each game is drawn by the module of its name in games/, which is fetched when first needed. Its default export has:
//
//   board(table)          the game in play, with the viewer's controls. `table` is made in draw.js
//   note(table, seat)     what to write under a player's name
//   prompt(table)         what the viewer is asked to do on their turn
//   news                  for each event that it can tell, a function that gives the sentence: see news.js
//
// and, where they apply: deck, points(card), betting(table), holds(options).

import { deckOf } from "./decks.js";

export async function load(id) {
  const { default: game } = await import(`./games/${id}.js`);
  return { game, deck: await deckOf(game.deck) };
}
