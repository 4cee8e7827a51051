// What every game's board is made of, besides its pieces.

import { classes, html } from "./html.js";

// A button that cannot be used now is not `disabled`, which would throw the keyboard's focus off it.
export const pressable = (action) => ({ type: "button", "aria-disabled": !action, onClick: action || null });

export const button = (label, action, style) =>
  html`<button key=${label} class=${classes("act", style)} ...${pressable(action)}>${label}</button>`;

// A button for the first listed move that has these fields, and nothing if there is none.
export function offer(table, label, fields, style) {
  const action = table.action(fields);
  return action && button(label, action, style);
}

export const actions = (table, ...buttons) =>
  table.live && html`<div key="actions" class="acts" data-region tabindex="-1">${buttons}</div>`;

export const zone = (title, content, style) =>
  html`<div key=${title} class=${classes("zone", style)} role="group" aria-label=${title}><p class="zone-title">${title}</p>${content}</div>`;

export const middle = (...zones) => html`<div key="middle" class="middle">${zones}</div>`;

export const aside = (text) => html`<p class="remark">${text}</p>`;

export const gauges = (pairs) =>
  html`<dl key="gauges" class="gauges">${Object.entries(pairs).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;

// The list with `item` taken out if it was in, and otherwise put in. Past `most`, the oldest choice gives way.
export const toggled = (list = [], item, most = Infinity) =>
  list.includes(item) ? list.filter((other) => other !== item) : [...list, item].slice(-most);
