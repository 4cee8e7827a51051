"""Two months of a small house, whose figures can be worked out by hand.

31 December: Anne stakes 10 on 17 and Bo 64 on red, and 17 is keyed: the house wins 64 - 350 = -286.
It expected 10/37 + 64/74 = 42/37, since a zero takes only half of a bet on red.
A counted table's tray goes from 5,000 to 4,700, and its cash is counted 5 short.
1 January: the spin is corrected to 19, so the house won 10 - 64 = -54, which is 232 more. The box, counted late for
31 December, holds 1,000. Bo loses 37 on red, of which a zero would have taken 19.
A round is voided after the close of its betting.
"""

from click.testing import CliRunner

from bryony_domain.house.day import CashCounted
from bryony_domain.tables.correction_events import RoundCorrected, restate
from bryony_domain.tables.counted import TableCounted
from bryony_service.cli import main
from tests.forgery import SIGNER, Log
from tests.salon import CASHIER, MANAGER, Salon


def bet(kind, amount, *numbers):
    return {"type": "bet", "kind": kind, "amount": amount} | ({"numbers": list(numbers)} if numbers else {})


class TwoMonths:
    def __init__(self, folder):
        self.folder, self.salon = folder, Salon()
        salon = self.salon
        salon.at = "2026-12-31T20:00:00.000000Z"
        self.wheel = wheel = salon.table("roulette", 2, chance="recorded")
        self.pit = pit = salon.table("counted", bank=5000)
        self.anne, self.bo = wheel.players.values()
        self.corrected = wheel.round.id
        wheel.move(1, bet("straight", 10, 17)).move(2, bet("red", 64)).deal().record_throw(17)
        salon.do(MANAGER, pit.id, TableCounted(closer=4700))
        salon.at = "2027-01-01T20:00:00.000000Z"
        salon.do(CASHIER, "house", CashCounted("2026-12-31", 10**9 + 2000 - 5))
        played = restate([event for event in salon.events if event.round == self.corrected])
        self.correction = salon.do(MANAGER, wheel.id, RoundCorrected((19,), played))[0]
        self.before_the_box = len(salon.events)
        salon.do(MANAGER, pit.id, TableCounted(drop=1000, day="2026-12-31"))
        wheel.move(2, bet("red", 37)).deal().record_throw(2)
        wheel.move(2, bet("red", 5)).deal().void()
        salon.close_day()

    def keep(self, name, content):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(self.folder / name)

    def verify(self, *arguments, log=None):
        export = self.keep("log.jsonl", (log or Log(self.salon)).export())
        command = ["verify", export, "--key", SIGNER.key, *map(str, arguments)]
        return CliRunner().invoke(main, command, catch_exceptions=False)
