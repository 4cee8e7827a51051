// What a dealer types at a recorded table, as the request that it stands for.

import { DECIMALS, coins, readCoins } from "./money.js";

const INSIDE = { 1: "straight", 2: "split", 3: "street", 4: "corner", 6: "line" };
const isNumber = (word) => /^\d{1,13}$/.test(word);

export const closesBetting = (line) => ["d", "deal", "+"].includes(line.trim().toLowerCase());

// Gives the path under the table, the body, and what to say once it is done. Throws if the line makes no sense now.
export function understand(line, view, names) {
  const words = line.trim().toLowerCase().split(/\s+/);
  const { round, step } = view;
  if (closesBetting(line)) return ["deal", { round }, "Betting is closed."];
  if (view.awaiting) {
    const faces = facesIn(words, view.awaiting);
    return ["throws", { faces, round, step }, `Recorded ${faces.join(" ")}.`];
  }
  const [seat, ...rest] = words;
  const player = view.seats.find((each) => String(each.seat) === seat)?.player;
  if (!player) throw new Error("Start with the number of a seat that is taken, or close betting with d.");
  const move = moveIn(rest, view);
  const spot = [move.kind, move.numbers?.join("-")].filter(Boolean).join(" ");
  const did = move.type === "bet" ? `${coins(move.amount)}${spot && ` on ${spot}`}` : `${move.type} ${spot}`.trim();
  return ["moves", { player, move, round }, `Seat ${seat}, ${names[player] ?? "a guest"}: ${did}.`];
}

function facesIn(words, { count, of }) {
  const faces = count > 1 && words.length === 1 ? [...words[0]] : words;
  if (faces.length === count && faces.every(isNumber)) return faces.map(Number);
  throw new Error(`Betting is closed. Enter ${of === "wheel" ? "the pocket" : `the ${count} faces`}.`);
}

function moveIn(words, view) {
  const bets = "min_bet" in view.options;
  if (!words.length && !bets) return { type: "enter" };
  if (!words.length) throw new Error(`After the seat, give ${view.game === "roulette" ? "the spot and " : ""}the amount.`);
  if (["withdraw", "enter"].includes(words.join(" "))) return { type: words[0] };
  if (["reclaim", "imprison"].includes(words[0])) return { type: words[0], kind: words.slice(1).join(" ") };
  const bet = { type: "bet", amount: readCoins(words.at(-1)) };
  if (bet.amount === null) throw new Error(`End a bet with its amount, ${DECIMALS ? `with ${DECIMALS} decimals at most` : "as a whole number"}.`);
  const spot = words.slice(0, -1).join(" ");
  if (view.game !== "roulette") {
    if (spot || !bets) throw new Error(bets ? "Give just the seat and the amount." : "Give just the seat: the table sets the stake.");
    return bet;
  }
  if (!spot) throw new Error("Give the seat, the spot and the amount.");
  if (!/^\d/.test(spot)) return { ...bet, kind: spot };
  const numbers = spot.split(/[-/, ]+/);
  if (!INSIDE[numbers.length] || !numbers.every(isNumber)) throw new Error("An inside bet names 1, 2, 3, 4 or 6 numbers.");
  return { ...bet, kind: INSIDE[numbers.length], numbers: numbers.map(Number) };
}
