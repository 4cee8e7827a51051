"""A guest at a table, who makes moves by pressing what the page shows."""

import re

from playwright.async_api import expect

from bryony_domain.games.catalogue import GAMES

PRESSED = {"draw": "Draw a card", "no_bid": "No Bid"}
"""The buttons that are not simply named for their move."""


# Playwright's own waiting and searching cost several times what the page does, and whole games take hundreds of clicks.
FIND = """async ([position, zone, name]) => {
    const named = (button) => (button.ariaLabel ?? button.textContent).match(new RegExp(`^${name}(\\\\W|$)`));
    const within = `.felt[data-position='${position}'] ${zone ? `[aria-label='${zone}']` : ""}`;
    for (const giveUp = Date.now() + 60_000; Date.now() < giveUp; await new Promise((again) => setTimeout(again, 10))) {
        const button = [...document.querySelectorAll(`${within} button[aria-disabled=false]`)]
            .find((button) => named(button) && !(zone && button.ariaPressed === "true"));
        if (!button) continue;
        const { top, bottom } = button.getBoundingClientRect();
        if (top < 100 || bottom > innerHeight - 80) button.scrollIntoView({ block: "center" });
        const { x, y, width, height } = button.getBoundingClientRect();
        return [x + width / 2, y + height / 2];
    }
    throw new Error(`No button ${name} can be pressed in ${within}`);
}"""


async def guest_at(floor, visitor, table, player, phone=True):
    page = await visitor(await floor.token("player", player=player), phone=phone)
    await page.emulate_media(reduced_motion="reduce")
    await page.goto(f"/console/play/tables/{table}")
    await page.locator(".felt").wait_for()
    return page


async def shows(page, position):
    await page.locator(f".felt[data-position='{position}']").wait_for()


async def says(page, text):
    await expect(page.locator("#status")).to_contain_text(text)


def button(page, name):
    """The one whose name starts with these words."""
    return page.get_by_role("button", name=re.compile(rf"^{re.escape(name)}(\W|$)"))


async def make(page, view, move):
    """Once the page shows this view, click whatever makes this move."""

    async def press(name, zone=None):
        await page.mouse.click(*await page.evaluate(FIND, [view["position"], zone, name]))

    async def pick(zone, cards):
        names = {card.id: card.name for card in GAMES[view["game"]].deck.cards}
        for card in cards:
            await press(f"{names[card]}$", zone)

    match move:
        case {"type": "bet", "kind": kind}:
            await press(kind.replace("_", " ").capitalize())
        case {"type": "bet", "amount": amount}:
            await press(f"Chip of {amount}")
            await press("Bet")
        case {"type": "bid", "call": call}:
            await press(call.capitalize())
        case {"type": "bid", "quantity": quantity, "face": face}:
            bids = view["state"]["bids"]
            if not bids:
                await press(f"Face {face}")
            for _ in range(quantity - 1 - (bids[-1]["quantity"] if bids else 0)):
                await press("More")
            await press("Bid")
        case {"type": "place" | "move" | "remove"}:
            for point in (move[key] for key in ("from", "to", "at") if key in move):
                await press(point)
        case {"type": "resign"}:
            await press("Resign")
            await press("Yes, resign")
        case {"type": "swap", "gives": gives, "takes": takes}:
            await pick("The widow", takes)
            await pick("Your hand", gives)
            await press("Swap")
        case {"type": "capture" | "drop" as kind, "card": card}:
            await pick("Your hand", [card])
            await pick("On the table", move.get("takes", ()))
            await press(kind.capitalize())
        case {"type": "discard", "cards": cards}:
            await pick("Your hand", cards)
            await press("Discard the set")
        case {"card": card}:
            await pick("Your hand", [card])
        case {"type": kind}:
            await press(PRESSED.get(kind) or kind.replace("_", " ").capitalize())
