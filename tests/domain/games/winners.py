"""Which places in the order of play ever win, when everyone plays as the demo's bots do."""

from random import Random

from bryony_domain.ledger.pot import clockwise
from bryony_service.demo.bots import style_for
from tests.domain.games.playthrough import house_with
from tests.salon import Salon


def places_that_never_win(setup, rounds):
    """Counted from 1, the dealer's left. It stops as soon as every place has won."""
    salon, random, choose = Salon(opened=house_with(setup.game)), Random(0), style_for(setup.game.id)
    table = salon.table(setup.game.id, setup.players, coins=10**7, bank=10**8, **setup.options)
    waiting = set(range(1, setup.players + 1))
    for _ in range(rounds):
        salon.events.clear()
        round = table.round.id
        table.enter_all().deal()
        while table.round.id == round:
            seat = table.round.to_move[0]
            table.move(seat, choose(table.view(seat), random))
        order = list(clockwise(table.players, table.told("round.started")[0].dealer))
        waiting -= {order.index(result.seat) + 1 for result in table.settled.results if result.net > 0}
        if not waiting:
            break
    return waiting
