"""A verdict in plain words."""

from collections.abc import Iterator

from bryony_domain.audit.corrections import RoundCorrection
from bryony_domain.audit.findings import OpenRound
from bryony_domain.audit.shares import LateVoid
from bryony_domain.audit.statements import itemise
from bryony_domain.exceptions.report import ExceptionRow
from bryony_domain.house.currency import Currency
from bryony_service.audit import derived_wording
from bryony_service.audit.verification import Verdict

_ROUNDS_NAMED = 10
_CARDS_NAMED = 10


def printable(text: str) -> str:
    """A forger's text must not reach a terminal as escape codes, or as a line that seems to be ours."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def describe(verdict: Verdict) -> str:
    if verdict.problem:
        lines = _unsound(verdict)
    elif verdict.round:
        lines = _receipt(verdict)
    else:
        lines = _export(verdict)
    return "\n".join(map(printable, lines))


def _unsound(verdict: Verdict) -> Iterator[str]:
    problem = verdict.problem
    assert problem is not None
    yield f"NOT SOUND{'' if problem.position is None else f' at position {problem.position}'}: {problem.detail}"
    if verdict.as_signed and verdict.kind == "export":
        yield f"The events are exactly those that {verdict.origin} signed. Keep this file: it is the evidence."
    elif verdict.origin and not verdict.as_signed:
        yield "The file is not as the house signed it. Fetch it again, to rule out damage on the way."


def _export(verdict: Verdict) -> Iterator[str]:
    checked, unchecked = verdict.checked, verdict.unchecked
    yield from derived_wording.differences(verdict)
    yield f"Sound: {count(verdict.size or 0, 'event')} of {verdict.origin}, from {verdict.first_at} to {verdict.last_at}."
    yield (
        f"Decided again: {count(checked.commands, 'command')}, {count(checked.rounds, 'ended round')}, "
        f"{count(checked.draws, 'draw')} and {count(verdict.days_closed, 'closed day')}."
    )
    if verdict.extends is not None:
        yield f"The log extends the earlier checkpoint, of {count(verdict.extends, 'event')}."
    yield from derived_wording.agreements(verdict)
    if checked.respelled:
        yield f"Right, but not spelled as this release writes them: {count(checked.respelled, 'event')}."
    yield from _witnessed(verdict)
    yield from _exceptions(verdict)
    yield "Not checked:"
    yield from _recorded(verdict)
    if unchecked.corrections:
        yield f"  - {count(unchecked.corrections, 'correction')} of a recorded throw: a manager's word for the true one."
    if unchecked.voids_after_a_draw:
        voids = count(unchecked.voids_after_a_draw, "round")
        yield f"  - {voids} voided after a draw, or after the close at a real table: whether there was good reason."
    if unchecked.live_rounds:
        yield f"  - {count(len(unchecked.live_rounds), 'live round')}: a seed is shown only when its round ends."
        yield from _named([_drawn(it, verdict.money) for it in unchecked.live_rounds if it.draws or it.withheld])
    if verdict.extends is None:
        yield "  - That the log was never cut back or rewritten: give --since a checkpoint that you kept."
    yield from _steering(verdict)
    yield from derived_wording.revenue(verdict)
    yield from derived_wording.sample(verdict)


def _exceptions(verdict: Verdict) -> Iterator[str]:
    if rows := verdict.exceptions:
        unreviewed = [row for row in rows if row.review is None]
        yield f"Within the rules, but worth a look: {count(len(rows), 'exception')}, {len(unreviewed):,} not reviewed."
        yield from _named([_exception(row, verdict) for row in unreviewed])


def _exception(row: ExceptionRow, verdict: Verdict) -> str:
    actors = (f"{verdict.names[actor]} ({actor})" if actor in verdict.names else actor for actor in row.actors)
    reason = next((f": {verdict.reasons[at]!r}" for at in row.positions if at in verdict.reasons), "")
    amount = verdict.money.write(row.amount)
    return f"      {row.day}, {row.kind} of {amount} at {row.positions[0]}, by {', '.join(actors) or 'guests'}{reason}"


def _witnessed(verdict: Verdict) -> Iterator[str]:
    for vouch in verdict.witnessed.witnesses if verdict.witnessed else ():
        name = vouch.key.partition("+")[0]
        if vouch.size:
            yield f"The witness {name} vouches for the log through position {vouch.size:,}, as of {vouch.at}."
        else:
            yield f"The witness {name} has signed nothing that this file carries."
    if verdict.witnessed and verdict.witnessed.shares:
        yield f"Drawn with a trusted witness's share: {count(verdict.witnessed.shares, 'round')}."
    if voids := verdict.voids_after_close:
        yield f"Voided after betting had closed: {count(len(voids), 'round')}."
        yield from _named([f"      {late_void(void, verdict.money)}" for void in voids])


def late_void(void: LateVoid, money: Currency) -> str:
    text = f"{void.round} at {void.position} ({void.cause}), {money.write(void.at_stake)} at stake"
    if void.witness and not void.share_logged:
        text += "; its share never reached the log"
    return text + first_draw(void.first_draw)


def first_draw(drawn: tuple[int | str, ...] | None) -> str:
    if not drawn:
        return ""
    return f"; its first draw: {' '.join(map(str, drawn[:_CARDS_NAMED]))}{' …' * (len(drawn) > _CARDS_NAMED)}"


def _steering(verdict: Verdict) -> Iterator[str]:
    witnessed = verdict.witnessed
    if witnessed is None:
        yield "  - That nobody who knew a seed steered its round."
        return
    if witnessed.unwitnessed:
        yield f"  - {count(witnessed.unwitnessed, 'seeded round')} without a witness: that nobody steered the draws."
        yield from _named(
            [f"      {it.round} at {it.table}, position {it.position}" for it in witnessed.unwitnessed_rounds[::-1]]
        )
    yield "  - That no witness worked together with a holder of the house's secret."


def _named(lines: list[str]) -> Iterator[str]:
    yield from lines[:_ROUNDS_NAMED]
    if len(lines) > _ROUNDS_NAMED:
        yield f"      and {len(lines) - _ROUNDS_NAMED:,} more, which --json lists"


def _drawn(live: OpenRound, money: Currency) -> str:
    unseen = count(live.withheld, "withheld event") if live.withheld else count(live.draws, "draw")
    return f"      {live.round} ({live.game}, opened at {live.opened}): {unseen}, {money.write(live.at_stake)} at stake"


def _recorded(verdict: Verdict) -> Iterator[str]:
    if throws := verdict.unchecked.recorded_throws:
        yield f"  - {count(throws, 'recorded throw')}: the dealer's word for a real wheel or real dice."


def _corrected(correction: RoundCorrection) -> Iterator[str]:
    was, faces = (" ".join(map(str, throw)) for throw in (correction.was, correction.faces))
    what = f"the last throw was entered as {was}, and stands as {faces}" if faces else "its prisoners were struck out"
    yield f"Corrected by {correction.actor} at {correction.at}: {what}."
    if correction.by or correction.reason:
        yield f"  The house's word, which nothing proves: it was {correction.by!r}, because {correction.reason!r}."
    for player, amount in correction.covered.items():
        yield f"  The vault {'covered' if amount > 0 else 'got back'} {abs(amount):,} for {player}."


def _receipt(verdict: Verdict) -> Iterator[str]:
    checked = verdict.checked
    yield f"Sound: {verdict.round} of {verdict.origin}, ended at {verdict.last_at}."
    yield f"Proved to be in the log, and decided again: {count(checked.events, 'event')}, {count(checked.draws, 'draw')}."
    yield f"Its commitment, to compare with the one that you saw before you staked: {verdict.commitment}"
    yield f"The players' seeds, among which yours should be: {', '.join(map(repr, verdict.player_seeds or ())) or 'none'}"
    if verdict.released:
        yield f"A manager released its prisoners, and {verdict.released:,} went home."
    for correction in verdict.corrections or ():
        yield from _corrected(correction)
    for result in verdict.results or ():
        yield f"  {result.player}, seat {result.seat}: {result.net:+,}"
        yield from (f"      {itemise(item)}" for item in result.items)
    yield from _witnessed(verdict)
    yield "Not checked:"
    yield from _recorded(verdict)
    if verdict.witnessed:
        yield from _steering(verdict)
    yield "  - What lies outside the round: balances, roles, seats, and any correction that the receipt lacks."
