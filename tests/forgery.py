"""A crooked house: it edits its own log, and signs the result with its real key."""

import io
import json
from random import Random

import msgspec

from bryony_domain import rules
from bryony_domain.audit import proofs
from bryony_domain.audit.lines import leaf_of, withhold
from bryony_domain.audit.merkle import Frontier, TreeHead
from bryony_domain.audit.receipts import Proven
from bryony_domain.games.catalogue import GAMES
from bryony_service.audit.files import Heading
from bryony_service.audit.verification import verify
from bryony_service.audit.witnessing import Trust
from bryony_service.base.cosignatures import Cosigned
from tests.salon import SIGNER, WITNESS


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


class Log:
    """A salon's log, as lines. Live secrets are withheld, unless the forger chooses otherwise."""

    def __init__(self, salon, withholding=True):
        live = {round.id for round in salon.books.rounds.values()}
        self.lines = [rules.encode(event) for event in salon.events]
        for event in salon.events:
            if withholding and event.secret and event.round in live:
                self.withhold(event.position)

    def __getitem__(self, position):
        return json.loads(self.lines[position - 1])

    def __setitem__(self, position, event):
        self.lines[position - 1] = event if isinstance(event, bytes) else compact(event)

    def __len__(self):
        return len(self.lines)

    def find(self, type, nth=-1):
        return [position for position in range(1, len(self) + 1) if self[position].get("type") == type][nth]

    def edit(self, position, /, **fields):
        self[position] = self[position] | fields
        return position

    def edit_data(self, position, **fields):
        return self.edit(position, data=self[position]["data"] | fields)

    def withhold(self, position, round=None):
        self[position] = withhold(self.lines[position - 1], position, round or self[position]["round"])
        return position

    def insert(self, position, event):
        self.lines.insert(position - 1, compact(event))
        self.renumber()
        return position

    def drop(self, position):
        del self.lines[position - 1]
        return position

    def renumber(self):
        for position in range(1, len(self) + 1):
            self.edit(position, position=position)

    def checkpoint(self, size=None):
        tree = Frontier()
        tree.extend(map(leaf_of, self.lines[:size]))
        return SIGNER.checkpoint(TreeHead(tree.size, tree.root()))

    def cosigned(self, size=None, by=WITNESS, time=1_800_000_000):
        """As an export or a receipt carries it."""
        size, tree = size or len(self), proofs.grow([leaf_of(line) for line in self.lines])
        proof = proofs.hashes_of(proofs.consistency_path(size, len(self)), tree)
        return Cosigned(by.cosign(self.checkpoint(size), time), proof)

    def export(self, *cosigned):
        heading = msgspec.json.encode(Heading(self.checkpoint(), cosigned=cosigned))
        return b"".join(line + b"\n" for line in [heading, *self.lines])

    def receipt(self, round, *cosigned):
        tree = proofs.grow([leaf_of(line) for line in self.lines])
        proven = [
            Proven(position, line.decode(), proofs.hashes_of(proofs.inclusion_path(position, len(self)), tree))
            for position, line in enumerate(self.lines, 1)
            if f'"round":"{round}"'.encode() in line and self[position]["round"] == round
        ]
        return msgspec.json.Encoder().encode_lines([Heading(self.checkpoint(), round, cosigned), *proven])

    def verdict(self, since=None):
        return judge(self.export(), since)

    def fault(self):
        """The position and code of the problem, which must be one that the house has signed."""
        verdict = self.verdict()
        assert verdict.as_signed and not verdict.sound, verdict
        return verdict.problem.position, verdict.problem.code


def judge(file, since=None, **trust):
    return verify(io.BytesIO(file), SIGNER.key, since, trust=Trust(**trust))


def open_tables(salon, games=GAMES, **table):
    return [
        salon.table(game, max(min(GAMES[game].players), min(2, max(GAMES[game].players))), coins=10**6, **table)
        for game in games
    ]


def play_a_step(table, random):
    """Whatever the table waits for, by a player who moves at random and sometimes lets the time run out."""
    round = table.round
    table.salon.wait(random.random())
    if round.phase == "betting":
        for seat in table.players:
            table.move(seat, table.view(seat)["moves"][0], seed=random.choice([None, "lucky", "ñ\u2028"]))
        table.deal()
    elif round.awaiting_witness:
        table.witnessed()
    elif random.random() < 0.05:
        table.time_out()
    else:
        seat = round.to_move[0]
        table.move(seat, random.choice(table.view(seat)["moves"][:8]))


def play(tables, steps, seed=0):
    random = Random(seed)
    for _ in range(steps):
        for table in tables:
            play_a_step(table, random)


def play_out(table, most=60, seed=0):
    """To the end of the live round, by a void if it is a long one. Gives its id."""
    round, random = table.round.id, Random(seed)
    for _ in range(most):
        play_a_step(table, random)
        if table.round.id != round:
            return round
    table.void()
    return round
