"""The captures open to a hand in Apprentice. There can be thousands, so they are found one at a time."""

from collections.abc import Iterator

from bryony_domain.games.cards.decks import DORLISH, Cards

VALUE = DORLISH.rank
HIGHEST = 10
MOST_TAKEN = 7
"""Four 1s and three 2s, by an Archmage."""

# A set of (count, sum) pairs is one integer, with a row of bits for each count. A row has room for a sum to overshoot.
_ROW = 2 * HIGHEST + 1
_USEFUL = sum(1 << (count * _ROW + total) for count in range(MOST_TAKEN + 1) for total in range(HIGHEST + 1))


def captures(hand: Cards, table: Cards) -> Iterator[tuple[str, Cards]]:
    """Each card shown with the cards that it takes: most cards first, then the lowest shown, then the lowest taken.

    Both arguments are lowest first. The search never enters a dead end, so a capture costs one pass over the table at most.
    """
    # possible[i] holds every (count, sum) that some of table[i:] can make.
    possible = [1] * (len(table) + 1)
    for i in reversed(range(len(table))):
        rest = possible[i + 1]
        possible[i] = (rest | (rest << (_ROW + VALUE[table[i]]))) & _USEFUL

    def can_make(start: int, count: int, total: int) -> int:
        return (possible[start] >> (count * _ROW + total)) & 1

    def sets(start: int, count: int, total: int) -> Iterator[Cards]:
        if not count:
            yield ()
            return
        while can_make(start, count, total):
            card, start = table[start], start + 1
            if can_make(start, count - 1, total - VALUE[card]):
                for others in sets(start, count - 1, total - VALUE[card]):
                    yield card, *others

    for count in range(min(MOST_TAKEN, len(table)), 0, -1):
        for shown in hand:
            for taken in sets(0, count, VALUE[shown]):
                yield shown, taken
