"""What the clients were told, and whether the log bears it out. It knows no game, and uses none of the product."""

import base64
import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from itertools import pairwise

RESUME_EVENTS = 5_000
MONEY = ("cage", "till:", "tender:")
EITHER_SIDE = ("chips", "over_short", "outside:")


class Wrong(Exception):
    """Something so wrong that the night cannot go on."""


@dataclass
class Asked:
    actor: str
    request: tuple
    event: dict
    status: int
    body: bytes
    troubled: bool
    """Some request went unanswered while this one was under way."""

    @property
    def accepted(self):
        return self.status < 400

    @property
    def answer(self):
        return json.loads(self.body)


@dataclass
class Heard:
    """One reader's stream: of a table, or of them all."""

    table: str | None
    start: int
    connections: int = 0
    messages: list = field(default_factory=list)

    @property
    def last(self):
        return self.messages[-1][0] if self.messages else self.start

    def add(self, id, view):
        self.messages.append((id, view["id"], view["round"], view["reset"]))


class Model:
    def __init__(self, start, cash):
        self.unasked = {"timer"}
        """The actors whose commands no client sends."""
        """The night starts after position `start`, with `cash` in the cage."""
        self.start, self.cash = start, cash
        self.asked, self.checkpoints, self.streams, self.complaints = [], [], [], []
        self.accepted = self.batches = 0
        self.setbacks = Counter()
        self.may_stop = False
        """Whether a fault has changed a row, and the house is right to refuse everything."""
        self.latest = Counter()
        self._views = set()

    def told(self, asked):
        self.asked.append(asked)
        if asked.accepted:
            self.accepted += 1
            self.latest[asked.event.get("stream")] = asked.answer["position"]

    def told_again(self, asked, status, body):
        if (status, body) != (asked.status, asked.body):
            self.complaints.append(f"keys: {asked.request} was answered {asked.body} and then {body}")

    def saw(self, view, known):
        self._views.add((view["position"], view["id"], view["round"]))
        if view["position"] < known:
            self.complaints.append(f"reads: a view stood at {view['position']} after {known} had been answered")

    def judge(self, lines, accounts):
        """Every complaint, given the lines of the log and the balances that the house reports at its end."""
        log = [json.loads(line) for line in lines]
        if [event["position"] for event in log] != list(range(1, len(log) + 1)):
            return [*self.complaints, "log: its positions have a gap"]
        return [
            *self.complaints,
            *(f"log: time goes back at {b['position']}" for a, b in pairwise(log) if b["at"] < a["at"]),
            *["log: its time is ahead of the clock"] * (datetime.fromisoformat(log[-1]["at"]) > datetime.now(UTC)),
            *(f"commands: {complaint}" for complaint in self._commands(log)),
            *(f"coin: {complaint}" for complaint in self._coin(log, accounts)),
            *(f"rounds: {complaint}" for complaint in _rounds(log)),
            *(f"reads: {complaint}" for complaint in _views(log, self._views)),
            *(f"streams: {complaint}" for heard in self.streams for complaint in self._stream(log, heard)),
            *(f"checkpoints: {complaint}" for complaint in self._checkpoints(lines)),
        ]

    def _commands(self, log):
        """Each token's events are its accepted commands, each once, with nothing before, between or after."""
        unclaimed = defaultdict(list)
        for event in reversed(log[self.start :]):
            unclaimed[event["actor"]].append(event)
        for asked in filter(lambda asked: asked.accepted, self.asked):
            own, end, events = unclaimed[asked.actor], asked.answer["position"], []
            while own and own[-1]["position"] <= end:
                events.append(own.pop())
            found = [e["position"] for e in events if _holds(e, asked.event) and not e["data"].get("automatic")]
            if found != [end - len(events) + 1] or events[-1]["position"] != end:
                yield f"{asked.request} was told {end}, and is in the log at {found}"
        for actor, events in unclaimed.items():
            if events and actor not in self.unasked:
                yield f"nobody was told of the event at {events[-1]['position']}"

    def _coin(self, log, accounts):
        cash, told, balances = self.cash, {}, Counter()
        for asked in self.asked:
            if asked.accepted:
                cash += _money_in(asked)
                if asked.event.get("type") in ("cage.bought_in", "cage.cashed_out"):
                    told[asked.answer["position"]] = f"player:{asked.event['stream']}", asked.answer["balance"]
                elif asked.event.get("type", "").startswith("outside."):
                    told[asked.answer["position"]] = f"player:{asked.event['data']['player']}", asked.answer["balance"]
        for event in log:
            for transfer in event["transfers"]:
                balances[transfer["from"]] -= transfer["amount"]
                balances[transfer["to"]] += transfer["amount"]
                if balances[transfer["from"]] < 0 and not transfer["from"].startswith((*MONEY, *EITHER_SIDE)):
                    yield f"{transfer['from']} is overdrawn at {event['position']}"
                if balances[transfer["to"]] > 0 and transfer["to"].startswith(("cage", "till")):
                    yield f"{transfer['to']} pays cash that it lacks at {event['position']}"
            if (said := told.get(event["position"])) and balances[said[0]] != said[1]:
                yield f"{said} was told at {event['position']}, where the log gives {balances[said[0]]}"
        if (held := sum(balance for account, balance in accounts.items() if not account.startswith(MONEY))) != cash:
            yield f"the house holds {held}, and its cashiers were told of {cash}"
        for account in accounts.keys() | balances.keys():
            if accounts.get(account, 0) != balances[account]:
                yield f"{account} is reported as {accounts.get(account)}, and the log gives {balances[account]}"

    def _stream(self, log, heard):
        ids = [id for id, *_ in heard.messages]
        yield from _views(log, [message[:3] for message in heard.messages])
        with_rounds = {event["stream"] for event in log if event["round"]}
        followed = {
            event["position"]: event
            for event in log[heard.start : heard.last]
            if event["stream"] in with_rounds and heard.table in (None, event["stream"])
        }
        due = {asked.answer["position"] for asked in self.asked if asked.accepted} & followed.keys()
        # Nobody is told where a timer's or the witness's command ends, if another follows at the same table.
        timed = {position for position, event in followed.items() if event["actor"] in self.unasked}
        due |= {p for p in timed if p + 1 not in timed or followed[p + 1]["stream"] != followed[p]["stream"]}
        last = heard.start
        for id, _, _, reset in heard.messages:
            if reset:
                if len(log) - last <= RESUME_EVENTS:
                    yield f"a reader only {len(log) - last} events behind was reset"
                due -= set(range(last + 1, id))
            elif id <= last:
                yield f"{id} came after {last}"
            elif id not in due and id not in timed:
                yield f"{id} ends no command"
            last = max(last, id)
        if missed := sorted(due - set(ids)):
            yield f"the reader of {heard.table or 'the house'} missed {missed[:10]}"

    def _checkpoints(self, lines):
        @cache
        def root(start, end):
            if end - start == 1:
                return sha256(b"\0" + lines[start]).digest()
            middle = start + (1 << ((end - start - 1).bit_length() - 1))
            return sha256(b"\1" + root(start, middle) + root(middle, end)).digest()

        for checkpoint in self.checkpoints:
            _, size, signed, *_ = checkpoint.split("\n")
            if int(size) > len(lines) or root(0, int(size)) != base64.b64decode(signed):
                yield f"the log does not extend the one that was signed at size {size}"


def _money_in(asked):
    """What the house has gained in cash or by card, as whoever asked has been told."""
    type, data = asked.event.get("type"), asked.event.get("data")
    if type == "till.closed":
        return asked.answer["difference"]
    if type == "table.counted":
        return data["drop"]
    sign = {"cage.bought_in": 1, "chips.sold": 1, "cage.cashed_out": -1, "chips.redeemed": -1}.get(type)
    return sign * data["amount"] if sign else 0


def _holds(whole, part):
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(_holds(whole.get(name), value) for name, value in part.items())
    return whole == part


def _rounds(log):
    def count(*types):
        return Counter(event["round"] for event in log if event["type"] in types)

    started, ended = count("round.started"), count("round.settled", "round.voided")
    yield from (f"{round} never ended" for round in started - ended)
    yield from (f"{round} ended twice" for round, times in ended.items() if times > 1)


def _views(log, views):
    for position, table, round in views:
        # A seat is taken outside any round.
        event = log[position - 1] if position <= len(log) else {}
        if event.get("stream") != table or event.get("round") not in (round, None):
            yield f"a view of {round} was shown at {position}, where the log has no such thing"
