// Numbers and names as a player would say them.

import { coins, inCoin } from "../money.js";

export { coins, inCoin };
export const signed = (amount) => (amount > 0 ? "+" : "") + coins(amount);
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const listed = (names) => new Intl.ListFormat("en-GB").format(names);
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export function nameOf(view, names, seat) {
  const player = view.seats.find((sitter) => sitter.seat === seat)?.player;
  return player && player === view.as ? "You" : (names[player] ?? `Seat ${seat}`);
}
