"""Honest nights of 100 guests, played through the real rules. Guests come back from night to night, and stake 5 to 500."""

from random import Random

from bryony_domain.exceptions.finder import Finder
from bryony_domain.games.contract import Bet
from bryony_domain.games.roulette import SpotBet
from bryony_domain.house.approvals import ApprovalGranted, ThresholdSet
from bryony_domain.house.cage import BoughtIn, CashedOut, ChipsRedeemed, ChipsSold, GiftGiven
from bryony_domain.house.controls import ControlChanges, ControlsSet, recommended
from bryony_domain.house.day import CashCounted
from bryony_domain.house.tills import TillClosed, TillOpened
from bryony_domain.house.tokens import TokenIssued
from bryony_domain.ledger.accounts import drawer
from bryony_domain.tables.correction_events import RoundCorrected, restate
from bryony_domain.tables.round_events import Moved, RoundStarted, Thrown
from bryony_domain.tables.table import SeatFreed, SeatTaken
from bryony_domain.tables.timers import default_move
from tests.salon import CASHIER, CLIENT, MANAGER, OWNER, Salon

GUESTS, REGULARS, THRESHOLD = 100, 150, 1_000
UNITS = {5: 25, 10: 35, 25: 20, 50: 10, 100: 8, 500: 2}
STYLES = {"red": 18, "black": 18, "outside": 30, "numbers": 24, "martingale": 10}
OUTSIDE = ("red", "black", "odd", "even", "first_dozen")
DEALERS = [f"tok_dealer_{number}" for number in range(4)]


class HonestHouse:
    def __init__(self, seed, controls):
        """With the recommended `controls`, or else with `approval_threshold` alone."""
        self.random, self.salon, self.finder = Random(seed), Salon(seed, vault=10**10), Finder()
        salon, settings = self.salon, recommended(THRESHOLD)
        salon.do(OWNER, "house", ThresholdSet(settings.pop("approval_threshold")))
        if controls:
            salon.do(OWNER, "house", ControlsSet(ControlChanges(**settings)))
        for dealer in DEALERS:
            salon.do(OWNER, dealer, TokenIssued("dealer"))
        kinds = [*[("roulette", "recorded")] * 3, ("roulette", "seeded"), ("ladys_hazard", "recorded")]
        self.tables = [salon.table(game, bank=10**8, chance=chance, betting_seconds=None) for game, chance in kinds]
        self.habits = {salon.player(0): (self._pick(UNITS), self._pick(STYLES)) for _ in range(REGULARS)}

    def _pick(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def _do(self, actor, stream, command):
        events = self.salon.do(actor, stream, command)
        if events[0].type == "approval.requested":
            self.salon.do(OWNER, "house", ApprovalGranted(f"apr_{events[0].position}"))

    def night(self):
        """Gives its exceptions."""
        salon, random = self.salon, self.random
        till, began = f"til_{salon.books.position}", salon.at
        self._do(CASHIER, till, TillOpened(10**7))
        guests = random.sample(sorted(self.habits), GUESTS)
        while guests:
            # A party sits down and leaves together, which is what most looks like collusion.
            size = random.randint(2, 6)
            self._session(random.choice(self.tables), guests[:size])
            del guests[:size]
        for amount in random.choices((100, 200, 500), k=10):
            self._do(CASHIER, "house", ChipsSold(amount))
            self._do(CASHIER, "house", ChipsRedeemed(amount))
        self._do(CASHIER, till, TillClosed(-salon.books.balance(drawer(till))))
        salon.at = began
        salon.wait(86_400)
        closed = salon.close_day("timer")
        self._do(CASHIER, "house", CashCounted(closed.day, closed.figures.closing_cash))
        for event in salon.events:
            self.finder.follow(event)
        salon.events.clear()
        return [row for row in self.finder.report() if row.day == closed.day]

    def _session(self, table, party):
        salon, random, dealer = self.salon, self.random, self.random.choice(DEALERS)
        losses = dict.fromkeys(party, 0)
        for guest in party:
            self._do(CASHIER, guest, BoughtIn(self.habits[guest][0] * random.randint(10, 40)))
            if random.random() < 0.05:
                self._do(MANAGER, guest, GiftGiven(random.choice((10, 20, 50))))
        for _ in range(random.randint(10, 80)):
            salon.wait(15)
            before = {guest: salon.balance(guest) for guest in party}
            for guest in party:
                unit = self.habits[guest][0]
                if random.random() < 0.005 and before[guest] > 4 * unit:
                    self._do(CASHIER, guest, CashedOut(before[guest] // 2))
                    self._stake(table, guest, 0)
                elif before[guest] >= unit and random.random() < 0.95:
                    self._stake(table, guest, losses[guest])
                elif before[guest] < unit and random.random() < 0.1:
                    self._do(CASHIER, guest, BoughtIn(unit * random.randint(10, 20)))
            if table.round.players:
                self._spin(table, dealer)
            losses = {guest: losses[guest] + 1 if salon.balance(guest) < before[guest] else 0 for guest in party}
        for guest in party:
            if table.record.seat_of(guest):
                self._do(dealer, table.id, SeatFreed(guest))
            if salon.balance(guest) and random.random() < 0.85:
                self._do(CASHIER, guest, CashedOut(salon.balance(guest)))

    def _stake(self, table, guest, losses):
        (unit, style), random = self.habits[guest], self.random
        amount = min(unit * 2 ** min(losses, 5) if style == "martingale" else unit, self.salon.balance(guest))
        if table.round.game.id != "roulette":
            bet = Bet(amount)
        elif style == "numbers":
            bet = SpotBet("straight", max(amount // 5, 1), (random.randint(0, 36),))
        else:
            bet = SpotBet(
                style if style in OUTSIDE else random.choice(OUTSIDE[: 5 if style == "outside" else 2]), amount
            )
        if not table.record.seat_of(guest):
            self.salon.do(CLIENT, table.id, SeatTaken(guest))
        self.salon.do(CLIENT, table.id, Moved(guest, bet))

    def _spin(self, table, dealer):
        salon, random, id = self.salon, self.random, table.round.id
        salon.do(dealer, table.id, RoundStarted())
        while (round := table.round).id == id:
            if round.to_move:
                seat = round.to_move[0]
                salon.do(CLIENT, table.id, Moved(round.players[seat], default_move(round, seat)))
            else:
                faces = tuple(random.choices(round.awaited.die.faces, k=round.awaited.count))
                salon.do(dealer, table.id, Thrown(faces))
                if round.game.id == "roulette" and faces[0] and random.random() < 0.003:
                    self._correct_a_slip(table, id, faces[0] % 36 + 1)

    def _correct_a_slip(self, table, round, pocket):
        events = [event for event in self.salon.events if event.round == round]
        if events[0].type == "round.opened":
            self._do(MANAGER, table.id, RoundCorrected((pocket,), restate(events)))


def beyond_large_cash(rows):
    return [sign.kind for row in rows for sign in row.signs if sign.kind != "large_cash"]
