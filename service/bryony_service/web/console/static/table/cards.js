// Cards: their faces and backs, a row on the table, a hand to play from.

import { pressable, zone } from "./controls.js";
import { classes, html } from "./html.js";
import { SIGNS } from "./suits.js";
import { count, listed } from "./words.js";

// Where the pips of a plain card go: the rows of the two outer columns, and of the middle one, from 0 to 1.
const PIPS = {
  2: [[], [0.1, 0.9]], 3: [[], [0, 0.5, 1]], 4: [[0.1, 0.9], []], 5: [[0, 1], [0.5]], 6: [[0, 0.5, 1], []],
  7: [[0, 0.5, 1], [0.25]], 8: [[0, 0.5, 1], [0.25, 0.75]], 9: [[0, 1 / 3, 2 / 3, 1], [0.5]], 10: [[0, 1 / 3, 2 / 3, 1], [1 / 6, 5 / 6]],
};

const sign = (suit, x, y, size) => html`<path d=${SIGNS[suit]} transform="translate(${x - size / 2} ${y - size / 2}) scale(${size / 24})" />`;

export const suitSign = (suit) => html`<svg class="sign" viewBox="0 0 24 24" aria-hidden="true"><path d=${SIGNS[suit]} /></svg>`;

function title({ name, suit }) {
  const text = suit === "trumps" ? name.replace(/^The /, "") : name.split(" of ")[0];
  return /^(\d+|Two|Three|Four)$/.test(text) ? "" : text.replace(/ \d+$/, "");
}

function picture(card) {
  const words = title(card);
  if (!words && card.rank in PIPS) {
    const [outer, inner] = PIPS[card.rank];
    const size = card.rank > 5 ? 12.5 : 16;
    const pip = (x) => (row) => sign(card.suit, x, 36 + 39 * row, size);
    return [outer.map(pip(16)), outer.map(pip(44)), inner.map(pip(30))];
  }
  const fitted = words.length > 8 ? { textLength: 52, lengthAdjust: "spacingAndGlyphs" } : {};
  return [sign(card.suit, 30, words ? 47 : 54, 34), html`<text class="title" x="30" y="80" ...${fitted}>${words}</text>`];
}

function face(table, id) {
  const card = table.deck.get(id);
  const points = table.game.points?.(card);
  return html`
    <svg class="face ${card.suit}" viewBox="0 0 60 88" aria-hidden="true">
      <rect class="edge" x="2.5" y="2.5" width="55" height="83" rx="3.5" />
      <text class="rank" x="7" y="22">${card.rank}</text>
      ${points ? html`<text class="points" x="54" y="18">${points} pt</text>` : sign(card.suit, 47, 14, 13)}
      ${picture(card)}
    </svg>`;
}

export const card = (table, id, style) =>
  html`<span key=${id} class=${classes("playing-card", style)} role="img" aria-label=${table.deck.get(id).name}>${face(table, id)}</span>`;

export const back = () => html`<span class="playing-card back" aria-hidden="true">${suitSign("trumps")}</span>`;
export const gap = () => html`<span class="playing-card gap" aria-hidden="true"></span>`;

export const row = (table, ids, style) =>
  html`<span class=${classes("cards", style)}>${ids.length ? keyed(ids).map(([id, key]) => html`<span key=${key}>${card(table, id)}</span>`) : gap()}</span>`;

export const stock = (name, cards) =>
  zone(name, html`<span class="stock">${cards ? back() : gap()}<b aria-label=${count(cards, "card")} role="img">${cards}</b></span>`);

// Equal cards share an id, so each is known by its id and which of them it is.
const keyed = (ids) => ids.map((id, at) => [id, `${id}/${at - ids.indexOf(id)}`]);

export const pickedFrom = (ids, picked) => keyed(ids).filter(([, key]) => picked.includes(key)).map(([id]) => id);

// Cards to tap. `action(id, key)` says what a tap would do, if anything. With `picked`, a list of keys, they are toggles.
export function choice(table, title, ids, { action, picked }) {
  const cards = keyed(ids).map(([id, key]) => {
    if (!table.live) return html`<span key=${key}>${card(table, id)}</span>`;
    const tap = table.turn && action(id, key);
    return html`
      <button key=${key} class=${classes("playing-card", table.turn && !tap && "barred")} aria-label=${table.deck.get(id).name}
        aria-pressed=${picked?.includes(key)} ...${pressable(tap)}>${face(table, id)}</button>`;
  });
  return zone(title, html`<span class=${classes("cards", ids.length > 12 && "many")} data-region tabindex="-1">${ids.length ? cards : gap()}</span>`);
}

export const hand = (table, how, ids = table.state.hand) => ids.length > 0 && choice(table, "Your hand", ids, how);

export function bySuit(table, ids) {
  const suits = [...new Set([...table.deck.values()].map(({ suit }) => suit))];
  const place = (id) => suits.indexOf(table.deck.get(id).suit);
  return [...ids].sort((one, other) => place(one) - place(other));
}

export const named = (deck, ids) => listed(ids.map((id) => deck.get(id).name));
