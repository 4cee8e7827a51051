"""A house in memory, for tests of the rules: the real `decide`, with no database and with draws that a test can choose."""

import itertools
import json
from collections import deque
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import msgspec
import pytest

from bryony_domain import rules
from bryony_domain.core.books import Books
from bryony_domain.core.decision import Expected
from bryony_domain.core.times import later
from bryony_domain.house.cage import BoughtIn, Deposited
from bryony_domain.house.calendar import utc_day
from bryony_domain.house.day import DayClosed, close_is_due
from bryony_domain.house.founding import HouseOpened
from bryony_domain.house.players import PlayerRegistered
from bryony_domain.house.tokens import TokenIssued
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.draws import KeyedChance
from bryony_domain.tables.reading import read_move
from bryony_domain.tables.round_events import Moved, RoundSettled, RoundStarted, RoundVoided, RoundWitnessed, Thrown
from bryony_domain.tables.table import SeatTaken, Table, TableOpened
from bryony_domain.tables.timers import deadline, on_timeout
from bryony_domain.tables.view import view
from bryony_domain.tables.witnesses import WitnessAppointed
from bryony_service.base.cosignatures import ED25519, Cosigner
from bryony_service.base.signed_notes import Signer

OWNER, MANAGER, CASHIER, DEALER, AUDITOR, CLIENT = (
    f"tok_{role}" for role in ("owner", "manager", "cashier", "dealer", "auditor", "client")
)

SIGNER = Signer.of_house("main", bytes(range(32)))
ORIGIN = SIGNER.key.partition("+")[0]
WITNESS = Cosigner(b"w" * 32)
WITNESS_TOKEN = "tok_wit_1"


def share_of(events, round, witness=WITNESS):
    """The command that hands in a witness's share, for a round whose betting has closed among these events."""
    own = [event for event in events if event.round == round]
    own = own[: [event.type for event in own].index("round.started") + 1]
    digest = sha256(b"".join(sha256(b"\0" + rules.encode(event)).digest() for event in own)).digest()
    return RoundWitnessed(ORIGIN, digest, witness.share(ORIGIN, round, digest))


def cases(name):
    return json.loads((Path(__file__).parent / "cases" / f"{name}.json").read_text())["cases"]


@contextmanager
def refused(code):
    with pytest.raises(Rejection) as caught:
        yield caught
    assert caught.value.code == code, caught.value


class LoadedChance(KeyedChance):
    """Honest and seeded, but for the throws and shuffles that a test has queued."""

    def __init__(self, seed):
        numbers = itertools.count(1)
        super().__init__(f"key {seed}".encode(), lambda: (f"rnd_{(n := next(numbers))}", f"{n:032x}"), ED25519)
        self.throws, self.shuffles = deque(), deque()

    def throw(self, round, throw):
        return tuple(self.throws.popleft()) if self.throws else super().throw(round, throw)

    def shuffle(self, round, cards):
        """A queued shuffle names the top cards. The others follow in their unshuffled order."""
        if not self.shuffles:
            return super().shuffle(round, cards)
        top, rest = list(self.shuffles.popleft()), list(cards)
        for card in top:
            rest.remove(card)
        return (*top, *rest)


class Salon:
    def __init__(self, seed=0, vault=10**9, opened=None):
        self.books = Books()
        self.chance = LoadedChance(seed)
        self.at = "2026-12-21T20:00:00.000000Z"
        self.events = []
        self._ids = itertools.count(1)
        self.do("operator", "house", opened or HouseOpened.newest("main"))
        for token in (OWNER, MANAGER, CASHIER, DEALER, AUDITOR, CLIENT):
            self.do("operator", token, TokenIssued(token.removeprefix("tok_")))
        if vault:
            self.do(OWNER, "house", Deposited(vault))

    def do(self, actor, stream, command, **expected):
        if close_is_due(self.books, self.at) and not isinstance(command, DayClosed):
            self.close_day("timer")
        events = rules.decide(self.books, actor, self.at, stream, command, self.chance, Expected(**expected))
        self.books.rule_off()
        self.events += events
        return events

    def close_day(self, by=MANAGER):
        (event,) = self.do(by, "house", DayClosed(*utc_day(self.at, self.books.house.cut_off_hour)))
        return event.data

    def wait(self, seconds):
        self.at = later(self.at, seconds)

    def player(self, coins=1000, house=False):
        player = f"ply_{next(self._ids)}"
        self.do(CASHIER, player, PlayerRegistered(house))
        if coins:
            self.do(CASHIER, player, BoughtIn(coins))
        return player

    def balance(self, player):
        return self.books.balance(f"player:{player}")

    def appoint(self, witness=WITNESS, id="wit_1"):
        self.do(OWNER, id, WitnessAppointed(witness.key, f"tok_{id}"))
        return id

    def table(self, game, players=0, *, coins=1000, bank=10**6, chance="seeded", witness=None, **options):
        """A new table, with so many new players in seats 1, 2, ..."""
        table = SalonTable(self, f"tbl_{next(self._ids)}")
        self.do(MANAGER, table.id, TableOpened(game, "", chance, options, bank, witness=witness))
        for _ in range(players):
            table.sit(self.player(coins))
        return table


class SalonTable:
    """One table, played by seat number. Its commands return the table, so that they chain."""

    def __init__(self, salon, id):
        self.salon, self.id = salon, id
        self.players = {}

    @property
    def round(self):
        return self.salon.books.rounds[self.id]

    @property
    def record(self):
        return self.salon.books.get(Table, self.id)

    def sit(self, player):
        (event,) = self.salon.do(CLIENT, self.id, SeatTaken(player))
        self.players[event.data.seat] = player
        return self

    def move(self, seat, move, seed=None, by=CLIENT, **expected):
        """`move` is a `Move`, or its JSON as a dict. Either way it is read as a client's would be."""
        move = read_move(self.round.game, msgspec.json.encode(move))
        self.salon.do(by, self.id, Moved(self.players[seat], move, seed=seed), **expected)
        return self

    def enter_all(self):
        for seat in self.players:
            self.move(seat, self.view(seat)["moves"][0])
        return self

    def load(self, *throws):
        """Choose the next throws of a seeded table."""
        self.salon.chance.throws.extend(throws)
        return self

    def stack(self, *top):
        """Choose the top cards of the next shuffle."""
        self.salon.chance.shuffles.append(top)
        return self

    def deal(self):
        self.salon.do(DEALER, self.id, RoundStarted())
        return self

    def witnessed(self, witness=WITNESS):
        self.salon.do(WITNESS_TOKEN, self.id, share_of(self.salon.events, self.round.id, witness))
        return self

    def record_throw(self, *faces):
        self.salon.do(DEALER, self.id, Thrown(faces))
        return self

    def void(self):
        self.salon.do(MANAGER, self.id, RoundVoided("staff"))
        return self

    def time_out(self):
        self.salon.at = max(self.salon.at, deadline(self.round))
        self.salon.do("timer", self.id, on_timeout(self.round))
        return self

    def view(self, seat=None):
        """As JSON, the way that a client gets it."""
        seen = view(self.salon.books, self.record, self.round, self.players[seat] if seat else None)
        return msgspec.json.decode(msgspec.json.encode(seen))

    def told(self, type):
        """The data of this table's events of one type."""
        return [event.data for event in self.salon.events if event.stream == self.id and event.type == type]

    @property
    def settled(self) -> RoundSettled:
        return self.told("round.settled")[-1]

    @property
    def nets(self):
        """Of the last settled round, in the order of the seats."""
        return [result.net for result in self.settled.results]
