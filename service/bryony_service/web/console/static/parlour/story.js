// Beside the table: the last round, item by item, with its receipt, and what has happened since.

import { html } from "../table/html.js";
import { spotName } from "../table/mat.js";
import { capital, coins, nameOf, signed } from "../table/words.js";
import { seatOf } from "./memory.js";
import { outcome, ruling } from "./results.js";

const net = (amount) => html`<td class="num ${amount > 0 ? "gain" : amount < 0 ? "loss" : ""}">${signed(amount)}</td>`;

function line(item, name) {
  const notes = [
    item.odds && `Paid ${item.odds} to 1`,
    item.ruling && capital(item.ruling === "void" ? (item.imprisoned ? "still in prison" : "given back") : ruling(item.ruling, name)),
    item.rake && `${coins(item.rake)} of the loss was rake`,
    item.fee && `${coins(item.fee)} went to the house`,
  ].filter(Boolean);
  return html`<tr><th scope="row">${spotName(item.bet, item.numbers)}${notes.map((note) => html`<small>${note}</small>`)}</th>
    <td class="num">${coins(item.stake)}</td>${net(item.net)}</tr>`;
}

function proof({ id, commitment, seed, events }, view) {
  const mine = events.filter(({ data }) => data?.player === view.as && data.seed).map(({ data }) => data.seed);
  const share = events.find(({ type }) => type === "round.witnessed")?.data.share;
  return html`
    <details>
      <summary>Seeds and receipt</summary>
      <dl class="seeds">
        <dt>The house's commitment, given before any stake</dt><dd><code>${commitment}</code></dd>
        <dt>The house's seed, whose SHA-256 that is</dt><dd><code>${seed}</code></dd>
        ${share && html`<dt>The witness's share, given after betting closed</dt><dd><code>${share}</code></dd>`}
        ${mine.length > 0 && html`<dt>Added by you</dt>${mine.map((each) => html`<dd><code>${each}</code></dd>`)}`}
      </dl>
      <p class="small muted">${view.chance === "seeded" ? `Every draw comes from these ${share ? "and the other players' seeds" : "seeds and the other players'"}.` : "The dealer entered this round's throws, so no seed decided them."}
        ${" "}Anyone can check the receipt with <code>bryony verify</code>.</p>
      <a class="button quiet compact" href="/console/api/guest/rounds/${id}/receipt" download>Download the receipt</a>
    </details>`;
}

function lastRound(view, memory) {
  const { last, names } = memory;
  if (!last) return null;
  const { record } = last;
  const name = (seat) => nameOf(last.view, names, seat);
  const mine = memory.result({ ...view, last_round: record.id });
  const others = record.results.filter((result) => result !== mine);
  return html`
    <section key="last" class="card last-round" aria-label="The last round">
      <p class="eyebrow">The last round</p>
      <h2>${mine ? outcome(mine, record) : "You were not in it"}</h2>
      <p>${last.verdict}</p>
      ${last.corrections.map(({ text }) => html`<p class="notice">${text}</p>`)}
      ${mine?.items.length > 0 && html`<table class="ledger">
        <thead><tr><th scope="col">Bet</th><th scope="col" class="num">Staked</th><th scope="col" class="num">Net</th></tr></thead>
        <tbody>${mine.items.map((item) => line(item, name))}</tbody>
      </table>`}
      ${others.length > 0 && html`<table class="ledger">
        <thead><tr><th scope="col">Others</th><th scope="col" class="num">Net</th></tr></thead>
        <tbody>${others.map((result) => html`<tr><th scope="row"><bdi>${name(result.seat)}</bdi></th>${net(result.net)}</tr>`)}</tbody>
      </table>`}
      ${proof(record, view)}
      <p><a href="/console/play/results">All your results</a></p>
    </section>`;
}

const news = ({ news }) => html`
  <section key="news" class="card" aria-labelledby="news-title">
    <h2 id="news-title" class="eyebrow">What just happened</h2>
    ${news.length
      ? html`<ol class="news" reversed tabindex="0" aria-labelledby="news-title">${news.map(({ position, text }) => html`<li key=${position}>${text}</li>`)}</ol>`
      : html`<p class="muted">Nothing yet.</p>`}
  </section>`;

export function story({ view, memory, leave }) {
  const parts = [lastRound(view, memory), news(memory)];
  return [
    ...(view.phase === "playing" ? parts.reverse() : parts),
    seatOf(view) && html`<button key="leave" type="button" class="quiet" onClick=${leave}>Leave the table</button>`,
  ];
}
