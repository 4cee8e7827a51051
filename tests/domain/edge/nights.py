"""Play for the accounts to be kept of."""

from bryony_domain.edge.projection import EdgeProjection
from bryony_domain.games.catalogue import EDITIONS
from bryony_domain.tables.correction_events import RoundCorrected, restate
from bryony_domain.tables.pit import TableClosing, TableReopened
from tests.salon import MANAGER, Salon


def projection_of(salon):
    projection = EdgeProjection()
    for event in salon.events:
        projection.follow(event)
    return projection


def spin(table, pocket, *bets):
    """Each bet is a seat, a kind, an amount and any numbers."""
    for seat, kind, amount, *numbers in bets:
        table.move(seat, {"type": "bet", "kind": kind, "amount": amount, "numbers": numbers})
    return table.load((pocket,)).deal() if table.record.chance == "seeded" else table.deal().record_throw(pocket)


def correct(table, *faces):
    """The last throw of the table's last round."""
    salon = table.salon
    played = restate([event for event in salon.events if event.round == table.round.last_round])
    salon.do(MANAGER, table.id, RoundCorrected(faces, played))
    return table


def play_out(table):
    """One round, by the default moves."""
    round = table.round.id
    if table.round.phase == "betting":
        table.enter_all().deal()
    while table.round.id == round:
        table.time_out()
    return table


def mixed_night(random):
    """Every game with a house player in it, a long run of roulette, and a corrected spin at a table that then closes."""
    salon = Salon()
    for game in EDITIONS:
        rake = {"stake": 20, "rake": 500} if {"stake", "rake"} <= set(game.options.__struct_fields__) else {}
        play_out(
            salon.table(game.id, max(min(game.players), 2) - 1, coins=10**5, **rake).sit(
                salon.player(10**5, house=True)
            )
        )
    table = salon.table("roulette", 2, coins=10**5).sit(salon.player(10**5, house=True))
    for _ in range(60):
        bets = [(seat, random.choice(["red", "black", "first_dozen"]), random.randint(1, 50)) for seat in (1, 2, 3)]
        spin(table, random.choice([0, *range(0, 37, 5)]), *bets)
        while table.round.to_move:
            seat = table.round.to_move[0]
            table.move(seat, random.choice(table.view(seat)["moves"]))
    recorded = correct(spin(salon.table("roulette", 1, chance="recorded"), 17, (1, "straight", 10, 7)), 7)
    salon.do(MANAGER, recorded.id, TableClosing())
    salon.do(MANAGER, recorded.id, TableReopened(5_000))
    return salon
