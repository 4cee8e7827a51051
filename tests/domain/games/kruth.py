"""Stacked deals for the tests of the four Kruth games."""

from bryony_domain.core.events import encode
from tests.domain.games.cards.rigging import column
from tests.salon import Salon

DRAW, PASS = {"type": "draw"}, {"type": "pass"}


def cards(text):
    """`cards("life/wind death/sun")` is Life of Wind and Death of Sun."""
    return text.replace("/", "_of_").split()


def stacked(game, *hands, then="", **options):
    """A table whose next deal gives seats 1, 2, ... these hands, and leaves `then` on top of the stock."""
    one_at_a_time = [card for lap in zip(*map(cards, hands), strict=True) for card in lap]
    return Salon().table(game, len(hands), **options).stack(*one_at_a_time, *cards(then))


def dealt(game, *hands, then="", **options):
    return stacked(game, *hands, then=then, **options).enter_all().deal()


def counts(table):
    return column(table, "cards")


def public_log(table):
    """Every event that is not withheld while a round is live."""
    return b"\n".join(encode(event) for event in table.salon.events if not event.secret).decode()
