// Playing by keyboard: arrow keys on a board, and somewhere to stand when the control in use has gone.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function centre(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

// For a board's `onKeyDown`: go to the nearest button that way, preferring one straight ahead.
export function followArrows(event) {
  if (!(event.key in ARROWS)) return;
  event.preventDefault();
  const [dx, dy] = ARROWS[event.key];
  const [x, y] = centre(event.target);
  let nearest, least = Infinity;
  for (const button of event.currentTarget.querySelectorAll("button")) {
    const [toX, toY] = centre(button);
    const ahead = (toX - x) * dx + (toY - y) * dy;
    const aside = Math.abs((toX - x) * dy + (toY - y) * dx);
    if (ahead > 4 && ahead + 2 * aside < least) [nearest, least] = [button, ahead + 2 * aside];
  }
  nearest?.focus();
}

// A board is one stop for the Tab key: the button that was last in use, or `first`.
export function roving(table, id, first) {
  return { tabindex: (table.kept.focus ?? first) === id ? 0 : -1, onFocus: () => table.keep({ focus: id }) };
}

// If `redraw` removes the control that has the focus, the region around it takes over, so that Tab goes on from there.
// It is never another button, which a second press of Enter would set off.
export function keepingFocus(root, redraw) {
  const held = root.contains(document.activeElement) ? document.activeElement : null;
  const regions = [];
  for (let at = held; (at = at?.parentElement?.closest("[data-region]")); ) regions.push(at);
  redraw();
  if (!held || document.activeElement === held) return;
  [held, ...regions].find((element) => element.isConnected)?.focus({ preventScroll: true });
}
