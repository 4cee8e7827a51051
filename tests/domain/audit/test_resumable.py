"""A replay that is saved and resumed between any two commands, and that sees a live round's secrets only at its end."""

import sqlite3
from random import Random

import msgspec
import pytest

from bryony_domain.audit.checker import Origin
from bryony_domain.audit.findings import Unsound
from bryony_domain.audit.lines import leaf_of, read_withheld
from bryony_domain.audit.merkle import Frontier, TreeHead
from bryony_domain.audit.resumable import ResumableReplay, Saved
from bryony_domain.core.books import RECORD_KINDS
from bryony_domain.house.tokens import TokenIssued, TokenRevoked
from bryony_service.audit.stored_books import StoredBooks
from bryony_service.base.cosignatures import ED25519
from tests.forgery import Log, open_tables, play_a_step
from tests.salon import CLIENT, ORIGIN, OWNER, Salon


class Follower:
    """Starts afresh, from what it saved, for every look at the log."""

    def __init__(self):
        self.lines, self.rounds, self.tree = [], {}, Frontier()
        self.database, self.saved, self.returns = sqlite3.connect(":memory:"), b"{}", 0

    def line(self, position):
        return self.lines[position - 1]

    def round_lines(self, round, through):
        return {position: self.line(position) for position in self.rounds[round] if position <= through}

    def look(self, log):
        self.books = StoredBooks(self.database)
        saved = msgspec.json.decode(self.saved, type=Saved)
        replay = ResumableReplay(Origin(ORIGIN, ED25519), self, self.books, saved)
        for round in saved.withheld:
            withheld = {position for position in self.rounds[round] if read_withheld(self.line(position))}
            if not read_withheld(log.lines[min(withheld) - 1]):
                for position in withheld:
                    self.lines[position - 1] = log.lines[position - 1]
                replay.return_to(round, withheld)
                self.returns += 1
        new, before = log.lines[len(self.lines) :], Frontier(self.tree.size, self.tree.packed)
        for line in new:
            self.lines.append(line)
            self.rounds.setdefault(log[len(self.lines)]["round"], []).append(len(self.lines))
        self.tree.extend(map(leaf_of, new))
        list(replay.read_on(iter(new), before, TreeHead(self.tree.size, self.tree.root())))
        self.books.save()
        self.saved = msgspec.json.encode(replay.saved())
        return replay.finding


@pytest.mark.parametrize("witnessed", [False, True])
def test_every_game_is_followed_to_the_same_books_through_restarts_and_withheld_secrets(witnessed):
    salon, follower, random = Salon(), Follower(), Random(1)
    tables = open_tables(salon, witness=salon.appoint() if witnessed else None)
    for step in range(14):
        for table in tables:
            play_a_step(table, random)
            if step == 11:
                table.void()
        assert follower.look(Log(salon)) is None
    assert follower.returns >= sum(table.round.game.has_secrets for table in tables)
    for kind in RECORD_KINDS.values():
        assert follower.books.every(kind) == salon.books.every(kind)
    assert {account: follower.books.balance(account) for account in salon.books.balances} == salon.books.balances


def test_a_false_draw_from_before_a_restart_is_found_when_the_seed_is_shown():
    salon, follower = Salon(), Follower()
    table = salon.table("gluckshaus", 2).enter_all().deal().load((2, 3))
    table.move(table.round.to_move[0], {"type": "throw"})
    assert follower.look(Log(salon)) is None
    table.void()
    log = Log(salon)
    finding = follower.look(log)
    assert (finding.position, finding.code) == (log.find("draw.thrown"), "wrong_draw")


def test_a_stacked_deck_is_found_when_its_round_ends():
    salon, follower = Salon(), Follower()
    table = salon.table("yarock", 3).enter_all().stack().deal()
    assert follower.look(Log(salon)) is None
    table.void()
    log = Log(salon)
    finding = follower.look(log)
    assert (finding.position, finding.code) == (log.find("draw.shuffled"), "wrong_draw")


def secret_move(salon):
    """A table where a secret move has just been made, and that move's position."""
    table, random = salon.table("taroki", 3, coins=10**6), Random(0)
    while not (found := [event for event in salon.events if event.secret and hasattr(event.data, "move")]):
        play_a_step(table, random)
    assert not found[0].data.automatic
    return table, found[0].position


def forged(salon, live, position, **fields):
    log = Log(salon, withholding=False)
    log.edit(position, **fields)
    for event in salon.events if live else ():
        if event.secret:
            log.withhold(event.position)
    return log


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"actor": "tok_auditor"}, "refused"),
        ({"actor": "tok_gone"}, "refused"),
        ({"at": "2026-12-21T21:00:00.000000Z"}, "wrong_time"),
    ],
)
def test_a_secret_move_is_held_to_the_house_as_it_then_stood(fields, code):
    salon, follower = Salon(), Follower()
    salon.do(OWNER, "tok_gone", TokenIssued("client"))
    salon.do(OWNER, "tok_gone", TokenRevoked())
    table, position = secret_move(salon)
    salon.player()
    assert follower.look(forged(salon, True, position, **fields)) is None
    table.void()
    with pytest.raises(Unsound) as caught:
        follower.look(forged(salon, False, position, **fields))
    assert (caught.value.finding.position, caught.value.finding.code) == (position, code)


def test_a_token_that_is_revoked_after_its_secret_move_made_it_rightly():
    salon, follower = Salon(), Follower()
    table, _ = secret_move(salon)
    salon.do(OWNER, CLIENT, TokenRevoked())
    assert follower.look(Log(salon)) is None
    table.void()
    assert (follower.look(Log(salon)), follower.returns) == (None, 1)
