"""Ways to bring a card table to the position that a test is about."""

from msgspec.structs import replace


def cards(suit, *ranks):
    return [f"{rank}_of_{suit}" for rank in ranks]


def one_at_a_time(deck, size, *hands, kept_back=()):
    """The top of a deck that deals these hands, each made up to `size` with the lowest cards that nobody names."""
    named = {card for hand in (*hands, kept_back) for card in hand}
    spare = (card for card in deck.ids if card not in named)
    full = [[*hand, *(next(spare) for _ in range(size - len(hand)))] for hand in hands]
    return [card for lap in zip(*full, strict=True) for card in lap]


def rig(table, /, **changes):
    """Change the game's state behind the log's back."""
    round = table.round
    state = replace(round.state, **changes)
    table.salon.books.set_round(table.id, replace(round, state=state, awaited=round.game.awaits(state)))
    return table


def holding(table, *hands, **changes):
    """Give seats 1, 2, ... just these cards."""
    pack = table.round.state.pack
    held = {seat: pack.deck.lowest_first(hands[seat - 1]) for seat in pack.hands}
    return rig(table, pack=replace(pack, hands=held, **changes))


def turn(table):
    (seat,) = table.round.to_move
    return seat


def seen(table, seat=None):
    return table.view(seat)["state"]


def column(table, field):
    return [player[field] for player in seen(table)["players"]]


def offered(table):
    return table.view(turn(table))["moves"]


def playable(table):
    return [move["card"] for move in offered(table)]


def play(table, *played):
    for card in played:
        table.move(turn(table), {"type": "play", "card": card})
    return table


def defaults(table, count):
    for _ in range(count):
        table.move(turn(table), offered(table)[0])
    return table
