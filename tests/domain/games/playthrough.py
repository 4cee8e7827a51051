"""One round played through the real table, with the books kept as they stood after every command."""

from itertools import islice
from random import Random
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from bryony_domain import rules
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.cage import Deposited
from bryony_domain.house.founding import HouseOpened
from bryony_domain.ledger.accounts import MAX_AMOUNT
from bryony_domain.tables.draws import KeyedChance
from bryony_domain.tables.moves import legal_moves
from bryony_domain.tables.reading import read_move
from bryony_domain.tables.round_events import Moved, RoundStarted, Thrown
from bryony_domain.tables.table import Table
from bryony_domain.tables.timers import deadline, on_timeout
from bryony_domain.tables.view import MOVES_LISTED, view
from bryony_service.base.cosignatures import ED25519
from tests.domain.games.setups import entrants
from tests.salon import CLIENT, DEALER, OWNER, WITNESS_TOKEN, Salon, share_of

# Far more commands than any game's bound, so that a game which never ends fails instead of hanging.
ENDLESS = 20_000


class RepeatableChance(KeyedChance):
    """Honest, and the same however often a command is tried, but for the draws that are `altered`, by number."""

    def __init__(self, seed, altered=None):
        super().__init__(f"key {seed}".encode(), lambda: ("rnd_next", "00"), ED25519)
        self.altered = altered or {}

    def throw(self, round, throw):
        return self.altered.get(round.draws) or super().throw(round, throw)

    def shuffle(self, round, cards):
        return self.altered.get(round.draws) or super().shuffle(round, cards)


class Step(NamedTuple):
    actor: str
    at: str
    command: Fact
    events: list[Event]
    before: Books
    after: Books


def fork(books):
    """Every value in the books is immutable, so a shallow copy is a whole one."""
    copy = Books()
    copy.position, copy.at = books.position, books.at
    for kind, held in books.by_kind.items():
        copy.by_kind[kind].update(held)
    return copy


class Playthrough:
    def __init__(self, setup, seed, tidy=False):
        """Unless `tidy`, some who are seated may sit out, one plays for the house, and the deal may have moved on."""
        self.setup, self.game, self.seed = setup, setup.game, seed
        self.random = random = Random(f"{setup.game.id} {seed}")
        salon = Salon(seed, vault=0, opened=house_with(self.game))
        salon.do(OWNER, "house", Deposited(MAX_AMOUNT))
        witness = salon.appoint() if setup.witnessed else None
        table = salon.table(self.game.id, bank=MAX_AMOUNT, chance=setup.chance, witness=witness, **setup.options)
        seated = (
            setup.players if tidy else min(setup.players + random.randrange(3), max(entrants(self.game, setup.options)))
        )
        for_the_house = None if tidy else random.randrange(seated)
        for place in range(seated):
            table.sit(salon.player(MAX_AMOUNT, house=place == for_the_house))
        self.table, self.players = table.id, table.players
        self.entrants = sorted(random.sample(sorted(self.players), setup.players))
        if not tidy and table.round.options.idle_rounds is None and random.randrange(2):
            _move_the_deal_on(table, self.entrants)
        self.chance = RepeatableChance(seed)
        self.prelude, self.books, self.at = salon.events, salon.books, salon.at
        self.round_id = table.round.id
        self.steps = []

    def __repr__(self):
        return f"<{self.setup}, seed {self.seed}>"

    # Looking at any moment of the round

    def round(self, books=None):
        return (books or self.books).rounds[self.table]

    def live(self, books=None):
        return self.round(books).id == self.round_id

    def legal(self, books, seat, limit=MOVES_LISTED):
        return list(islice(legal_moves(books, self.round(books), seat, self.players[seat], books.at), limit))

    def view(self, books, seat):
        return view(books, books.get(Table, self.table), self.round(books), self.players.get(seat))

    def moved(self, seat, move):
        """The command for a move, read from JSON as a client's would be."""
        return Moved(self.players[seat], read_move(self.game, msgspec.json.encode(move)))

    def attempt(self, books, actor, command, at=None, chance=None):
        """What a command would lead to. The books are left alone."""
        after, at = fork(books), at or books.at
        events = rules.decide(after, actor, at, self.table, command, chance or self.chance)
        return Step(actor, at, command, events, books, after)

    @property
    def events(self):
        return [event for step in self.steps for event in step.events]

    @property
    def settled(self):
        return next(event.data for event in self.steps[-1].events if event.type == "round.settled")

    # Playing

    def keep(self, step):
        assert len(self.steps) < ENDLESS, f"{self} does not end"
        self.steps.append(step)
        self.books = step.after

    def do(self, actor, command, at=None):
        self.keep(self.attempt(self.books, actor, command, at))

    def time_out(self):
        self.do("timer", on_timeout(self.round()), max(self.books.at, deadline(self.round())))

    def open_play(self):
        """Every entrant stakes, some more than once, and one thinks better of it first."""
        first = self.entrants[0]
        if len(self.entrants) > 1:
            self.do(CLIENT, self.moved(first, self.legal(self.books, first)[0]))
            self.do(CLIENT, self.moved(first, {"type": "withdraw"}))
        for seat in self.entrants + self.random.choices(self.entrants, k=3):
            if self.live() and self.round().phase == "betting":
                stakes = [move for move in self.legal(self.books, seat) if isinstance(move, self.game.betting_moves)]
                if stakes:
                    self.do(CLIENT, self.moved(seat, self.random.choice(stakes)))
        if self.live() and self.round().phase == "betting":
            self.do(DEALER, RoundStarted())
        if self.setup.witnessed:
            assert self.round().awaiting_witness and not self.round().draws
            self.do(WITNESS_TOKEN, share_of([*self.prelude, *self.events], self.round_id))

    def play(self, take_turn):
        self.open_play()
        while self.live():
            round = self.round()
            if round.to_move:
                take_turn(self, self.random.choice(round.to_move))
            else:
                self.do(DEALER, Thrown(tuple(self.random.choices(round.awaited.die.faces, k=round.awaited.count))))
        return self


def house_with(game):
    """This version of the game is the one in force."""
    return replace(HouseOpened.newest("main"), games={game.id: game.version})


def _move_the_deal_on(table, seats):
    first = table.round.id
    for seat in seats:
        table.move(seat, table.view(seat)["moves"][0])
    if table.round.id == first and table.round.phase == "betting":
        table.deal()
    if table.round.id == first:
        table.void()


def at_random(play, seat):
    """A move that ends the round must be picked twice running, or resignations would cut every game short."""
    moves = play.legal(play.books, seat)
    assert moves, f"{play} waits for seat {seat}, which has no move"
    step = play.attempt(play.books, CLIENT, play.moved(seat, play.random.choice(moves)))
    if not play.live(step.after):
        step = play.attempt(play.books, CLIENT, play.moved(seat, play.random.choice(moves)))
    play.keep(step)


def at_random_or_late(play, seat):
    round = play.round()
    if deadline(round) and not any(round.missed.values()) and play.random.random() < 0.05:
        play.time_out()
    else:
        at_random(play, seat)


def by_default(play, seat):
    if deadline(play.round()):
        play.time_out()
    else:
        play.do(CLIENT, play.moved(seat, play.legal(play.books, seat, 1)[0]))
