// The house's amounts. The API gives them in the smallest unit, so with two decimals 1250 is written 12.50.

const meta = (name) => document.querySelector(`meta[name=${name}]`)?.content;
export const DECIMALS = Number(meta("decimals") ?? 0);
export const UNIT = 10 ** DECIMALS;

export function coins(amount) {
  const part = Math.abs(amount) % UNIT;
  const whole = ((Math.abs(amount) - part) / UNIT).toLocaleString("en");
  return (amount < 0 ? "−" : "") + whole + (DECIMALS ? `.${String(part).padStart(DECIMALS, "0")}` : "");
}

// With its unit, for a sentence.
export function inCoin(amount) {
  const unit = meta("currency") || (DECIMALS ? "" : amount === 1 ? "coin" : "coins");
  return `${coins(amount)} ${unit}`.trim();
}

// Null if the text is no amount. A comma is a decimal mark only where it cannot be setting thousands apart.
export function readCoins(text) {
  const [, whole, afterPoint, afterComma] = /^(\d{1,13}|\d{1,3}(?:,\d{3}){1,4})(?:\.(\d+)|,(\d\d?))?$/.exec(text.trim()) ?? [];
  const part = afterPoint ?? afterComma ?? "";
  if (!whole || part.length > DECIMALS || (DECIMALS > 2 && /^\d+,\d{3}$/.test(text.trim()))) return null;
  return Number(whole.replaceAll(",", "") + part.padEnd(DECIMALS, "0"));
}
