"""Sign-in codes, as cards with a QR code to print or to show on the screen."""

import asyncio
import ipaddress
from urllib.parse import urlsplit

from litestar import get, post

from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import Refusal
from bryony_service.usecases import lookups, players, sign_in
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.cage import find_guests
from bryony_service.web.console.rendering import qr_code
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

MAX_CARDS = 200


@get("/cards", guards=staff(sign_in.issue_codes))
async def choose_guests(visit: Visiting) -> Reply:
    found, after = await find_guests(visit, MAX_CARDS)
    held = await lookups.list_unused_codes(visit.call, [guest.id for guest in found])
    return visit.render("cards.html", guests=found, after=after, held=held, unreachable=_is_local(visit))


@post("/cards", guards=staff(sign_in.issue_codes))
async def issue_cards(visit: Visiting, form: Form) -> Reply:
    call, chosen = visit.call, form.all("player")
    if not 1 <= len(chosen) <= MAX_CARDS:
        raise INVALID_REQUEST(f"Tick from 1 to {MAX_CARDS} guests.")
    asked = form.into(sign_in.SheetRequest, "minutes", players=chosen)
    # The page may be older than the cards that are out.
    if held := (await lookups.list_unused_codes(call, chosen)).keys() - set(form.all("replaces")):
        names = await visit.learn_names(list(held))
        who = ", ".join(sorted(names[id] for id in held)[:5]) + (" and others" if len(held) > 5 else "")
        raise Refusal("card_held", f"A card has been made for {who} since. Load the page again to replace it.")
    cards = (await sign_in.issue_codes(call, asked)).value.codes
    if cards[0].code is None:
        detail = "These codes were made before, and a code is shown only once. Ask again for new ones in their place."
        raise Refusal("shown_once", detail)
    return visit.show_once(
        "card_sheet.html",
        cards=await asyncio.to_thread(lambda: [(card, qr_code(str(card.url))) for card in cards]),
        guests={id: await players.get_player(call, id) for id in chosen},
        unreachable=_is_local(visit),
    )


def _is_local(visit: Visit) -> bool:
    host = urlsplit(visit.node.public_url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
