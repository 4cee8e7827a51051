// How an ended round is put to a guest: who won and by what rule, what the house took, and any correction or void.

import { tell } from "../table/news.js";
import { coins, inCoin, listed, nameOf, sum } from "../table/words.js";

const itemsOf = (results) => results.flatMap(({ items }) => items);
const ofType = (record, wanted) => record.events.filter(({ type }) => type === wanted);

export function outcome({ net }, { phase, corrected }) {
  if (phase === "void") return "The round was void";
  const result = net ? `ou ${net > 0 ? "won" : "lost"} ${inCoin(Math.abs(net))}` : "ou broke even";
  return corrected ? `Corrected: y${result}` : `Y${result}`;
}

export const ruling = (text, name) =>
  text.replace(/^seat (\d+) has(.*)owes/, (_, seat, rest) => `${name(Number(seat))} had${rest}must give`);

// The round's last throw as it stands.
export function trueThrow(record) {
  const thrown = ofType(record, "draw.thrown").at(-1);
  const faces = ofType(record, "round.corrected").at(-1)?.data.faces;
  return faces ? { ...thrown, data: { ...thrown.data, faces } } : thrown;
}

// `view` is the round's last.
export async function verdict(record, view, names) {
  const { results } = record;
  const name = (seat) => nameOf(view, names, seat);
  const mine = results.filter(({ player }) => player === view.as);
  if (record.phase === "void") return tell(ofType(record, "round.voided")[0], view, names);
  if (record.game === "roulette") return tell(trueThrow(record), view, names);
  if (!results.length) return "Play would have gone on, so the round counts for nothing.";
  const winners = results.filter(({ net }) => net > 0);
  const nobody = results.some(({ net }) => net < 0) ? "The house won" : "No coin changed hands";
  const who = winners.length ? `${listed(winners.map(({ seat }, at) => (at && name(seat) === "You" ? "you" : name(seat))))} won` : nobody;
  const rule = itemsOf([...winners, ...mine, ...results]).find((item) => item.ruling)?.ruling;
  const rake = sum(itemsOf(results).map((item) => item.rake ?? 0));
  return `${who}${rule ? `: ${ruling(rule, name)}` : ""}.${rake ? ` The house's rake was ${coins(rake)}.` : ""}`;
}

// Each with its `position` and `text`, oldest first.
export function corrections(record, player) {
  const netIn = (side) => side?.results.find((result) => result.player === player)?.net ?? 0;
  const stood = (net) => (net ? `${net > 0 ? "a win" : "a loss"} of ${coins(Math.abs(net))}` : "no win or loss");
  let since = 0;
  return ofType(record, "round.resettled").map(({ position, data }) => {
    const corrected = ofType(record, "round.corrected").findLast((event) => since < event.position && event.position < position);
    since = position;
    const { by, reason } = record.corrections?.find((each) => each.position === corrected?.position) ?? {};
    const what = record.game === "roulette" ? "spin" : "last throw";
    const [before, after, covered] = [netIn(data.struck), netIn(data.entered), data.covered?.[player] ?? 0];
    const sentences = [
      corrected
        ? `${by ?? "A manager"} corrected the ${what}: it was entered as ${corrected.data.was.join("-")}, but was really ${corrected.data.faces.join("-")}.`
        : "The zero before this spin was corrected, so its prisoners were taken out of this round.",
      reason && `The reason given: ${reason.trim().replace(/[^.!?]$/, "$&.")}`,
      before !== after && `For you, ${stood(before)} became ${stood(after)}.`,
      covered > 0 && `Your purse was ${coins(covered)} short, which the house covered.`,
      covered < 0 && `The house took back the ${coins(-covered)} that it had covered for you.`,
    ];
    return { position, text: sentences.filter(Boolean).join(" ") };
  });
}
