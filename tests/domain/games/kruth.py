"""Stacked deals for the tests of the four Kruth games."""

from msgspec.structs import replace

from bryony_domain.events import encode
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


def seen(table, seat=None):
    return table.view(seat)["state"]


def counts(table):
    return [player["cards"] for player in seen(table)["players"]]


def to_move(table):
    (seat,) = table.round.to_move
    return seat


def public_log(table):
    """Every event that is not withheld while a round is live."""
    return b"\n".join(encode(event) for event in table.salon.events if not event.secret).decode()


def arrange(table, **state):
    """Jump to a position that legal play could reach only at great length."""
    table.salon.books.set_round(table.id, replace(table.round, state=replace(table.round.state, **state)))
    table.salon.books.rule_off()
    return table
