"""Dividing whole coins so that none is lost."""

from collections.abc import Iterable, Mapping


def clockwise(seats: Iterable[int], dealer: int) -> list[int]:
    """The seats in the order of play: from the dealer's left, round to the dealer."""
    return sorted(seats, key=lambda seat: (seat <= dealer, seat))


def share(coins: int, winners: Iterable[int], dealer: int) -> dict[int, int]:
    """Equal shares, with the coins left over going one each from the dealer's left."""
    order = clockwise(winners, dealer)
    each, left_over = divmod(coins, len(order))
    return {seat: each + (place < left_over) for place, seat in enumerate(order)}


def apportion(coins: int, weights: Mapping[int, int], dealer: int) -> dict[int, int]:
    """Shares in proportion to `weights`, by largest remainder and then from the dealer's left."""
    if not coins:
        return dict.fromkeys(weights, 0)
    total = sum(weights.values())
    shares = {seat: coins * weight // total for seat, weight in weights.items()}
    order = sorted(clockwise(weights, dealer), key=lambda seat: -(coins * weights[seat] % total))
    for seat in order[: coins - sum(shares.values())]:
        shares[seat] += 1
    return shares
