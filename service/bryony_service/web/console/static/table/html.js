// Markup in template literals. Whatever is put into one becomes text, never markup, and a redraw patches the page in place.

import htm from "../vendor/htm.module.js";
import { h } from "../vendor/preact.module.js";

export { render } from "../vendor/preact.module.js";
export const html = htm.bind(h);

export const classes = (...names) => names.filter(Boolean).join(" ");
