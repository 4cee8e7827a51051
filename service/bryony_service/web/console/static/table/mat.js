// The roulette mat's spots: what each is called, and where it lies.
//
// The mat is a grid. Along it lie zero, twelve rows with a line before each, and the column bets. Across it lie the even
// chances, the dozens, and three columns with a line before each. Splits, streets, corners and lines sit on the lines.

import { capital } from "./words.js";

const RED = new Set([1, 3, 5, 7, 9, 12, 14, 16, 18, 19, 21, 23, 25, 27, 30, 32, 34, 36]);
export const colourOf = (pocket) => (pocket === 0 ? "green" : RED.has(pocket) ? "red" : "black");
export const spotKey = ({ kind, numbers = [] }) => [kind, ...numbers].join("-");
export const spotName = (kind, numbers = []) => capital(`${kind.replace("_", " ")} ${numbers.length > 4 ? `${numbers[0]} to ${numbers.at(-1)}` : numbers.join(", ")}`.trim());

const NUMBERS = Array.from({ length: 36 }, (_, at) => at + 1);
const run = (first, length) => NUMBERS.slice(first - 1, first - 1 + length);
const along = (number) => 3 + 2 * Math.floor((number - 1) / 3);
const across = (number) => 4 + 2 * ((number - 1) % 3);

const inside = (kind, numbers, along, across, more) => ({ kind, numbers, covers: numbers, along, across, onLine: true, ...more });
const outside = (kind, text, covers, along, across, length = 1) => ({ kind, text, covers, along, across, length });

function around(n) {
  const [a, c] = [along(n), across(n)];
  const [first, last, lastRow] = [n % 3 === 1, n % 3 === 0, n > 33];
  return [
    inside("straight", [n], a, c, { onLine: false, text: n }),
    !last && inside("split", [n, n + 1], a, c + 1),
    !lastRow && inside("split", [n, n + 3], a + 1, c),
    !last && !lastRow && inside("corner", [n, n + 1, n + 3, n + 4], a + 1, c + 1),
    first && inside("street", run(n, 3), a, c - 1),
    first && !lastRow && inside("line", run(n, 6), a + 1, c - 1),
  ].filter(Boolean);
}

const EVEN_CHANCES = [
  ["low", "1–18", (n) => n <= 18], ["even", "Even", (n) => n % 2 === 0], ["red", "Red", (n) => RED.has(n)],
  ["black", "Black", (n) => !RED.has(n)], ["odd", "Odd", (n) => n % 2 === 1], ["high", "19–36", (n) => n > 18],
];
const THIRDS = ["first", "middle", "last"];

export const SPOTS = [
  inside("straight", [0], 1, 4, { onLine: false, text: "0", width: 5 }),
  ...NUMBERS.flatMap(around),
  ...THIRDS.map((third, at) => outside(`${third}_column`, "2 to 1", NUMBERS.filter((n) => (n - 1) % 3 === at), 27, 4 + 2 * at)),
  ...THIRDS.map((third, at) => outside(`${third}_dozen`, `${12 * at + 1}–${12 * at + 12}`, run(12 * at + 1, 12), 3 + 8 * at, 2, 7)),
  ...EVEN_CHANCES.map(([kind, text, wins], at) => outside(kind, text, NUMBERS.filter(wins), 3 + 4 * at, 1, 3)),
];
