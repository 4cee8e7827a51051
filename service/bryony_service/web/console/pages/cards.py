"""Sign-in codes, as cards with a QR code to print or to show on the screen."""

import asyncio
import ipaddress
from urllib.parse import urlsplit

import segno
from markupsafe import Markup

from bryony_domain.house.roles import CASHIERS
from bryony_service.web.console.calls import Refused
from bryony_service.web.console.forms import mistake
from bryony_service.web.console.pages.cage import find_guests
from bryony_service.web.console.routing import page
from bryony_service.web.console.visit import Reply, Visit

MAX_CARDS = 200


@page("GET", "/cards", by=CASHIERS)
async def choose_guests(visit: Visit) -> Reply:
    guests, after = await find_guests(visit, MAX_CARDS)
    return visit.render("cards.html", guests=guests, after=after, unreachable=_is_local(visit.node.public_url))


@page("POST", "/cards", by=CASHIERS)
async def issue_cards(visit: Visit) -> Reply:
    players = visit.form.all("player")
    if not 1 <= len(players) <= MAX_CARDS:
        raise mistake(f"Tick from 1 to {MAX_CARDS} guests.")
    minutes = visit.form.positive("minutes", "How long the codes last")
    cards = (await visit.post("/sign-in-codes", {"players": players, "minutes": minutes}))["codes"]
    if "code" not in cards[0]:
        detail = "These codes were made before, and a code is shown only once. Ask again for new ones in their place."
        raise Refused(409, "shown_once", detail)
    entrance = f"{visit.node.public_url}/console/sign-in"
    return visit.show_once(
        "card_sheet.html",
        cards=await asyncio.to_thread(lambda: [card | {"qr": _qr(card["url"])} for card in cards]),
        names=await visit.names(players),
        entrance=entrance,
        unreachable=_is_local(entrance),
    )


def _qr(url: str) -> Markup:
    return Markup(segno.make_qr(url, error="m").svg_inline(omitsize=True, light="#fff"))


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
