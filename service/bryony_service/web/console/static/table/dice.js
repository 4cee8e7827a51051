// Dice and tali.

import { classes, html } from "./html.js";

const PIPS = {
  1: [[0, 0]],
  2: [[1, -1], [-1, 1]],
  3: [[1, -1], [0, 0], [-1, 1]],
  4: [[-1, -1], [1, -1], [-1, 1], [1, 1]],
  5: [[-1, -1], [1, -1], [0, 0], [-1, 1], [1, 1]],
  6: [[-1, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [1, 1]],
};
const BONE = "M9 5C3 2-1 9 2 15c3 6 3 14 0 21-3 8 3 14 10 11 4-2 8-2 12 0 8 3 13-4 10-11-3-7-3-15 0-22 2-7-3-13-10-10-5 2-10 3-15 1z";

// A face of 0 is a die that has not been thrown, or cannot be seen.
export const die = (face, style) => html`
  <svg class=${classes("die", !face && "blank", style)} viewBox="0 0 40 40" aria-hidden="true">
    <rect x="1" y="1" width="38" height="38" rx="8" />
    ${PIPS[face]?.map(([x, y]) => html`<circle cx=${20 + 9.5 * x} cy=${20 + 9.5 * y} r=${face === 1 ? 5 : 3.6} class=${face === 1 ? "ace" : null} />`)}
  </svg>`;

export const talus = (face) => html`
  <svg class=${classes("die talus", !face && "blank")} viewBox="-1 0 38 51" aria-hidden="true">
    <path d=${BONE} />
    ${face > 0 && html`<path class="crease" d="M8 9q9 4 19-1M9 42q9-4 18 0" />`}
    ${PIPS[face]?.map(([x, y]) => html`<circle cx=${18 + 5.5 * x} cy=${25.5 + 8 * y} r=${face === 1 ? 4 : 2.8} />`)}
  </svg>`;

// They tumble when first drawn, and again whenever `thrown` changes.
export const dice = (faces, { draw = (face) => die(face), thrown = faces.join(), style } = {}) =>
  html`<span key=${thrown} class=${classes("dice", style)} role="img" aria-label=${faces.some(Boolean) ? faces.join(", ") : `${faces.length} not shown`}>${faces.map(draw)}</span>`;

export const blanks = (number) => Array(number).fill(0);
