"""The witnesses that a house has appointed. Their names, like tokens', stay out of the log."""

from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.roles import OWNERS
from bryony_domain.house.tokens import TokenIssued, TokenRevoked, issuer_for, require_new_id, unrevoked
from bryony_domain.ledger.codes import BAD_ID, UNKNOWN_VERSION
from bryony_domain.ledger.refusals import NotFound, Refusal
from bryony_domain.tables.table import Table

TOO_MANY_WITNESSES = Refusal.declare("too_many_witnesses", "The house has appointed as many witnesses as it may.")
WITNESS_DISMISSED = Refusal.declare("witness_dismissed", "The witness has been dismissed.")
WITNESS_IN_USE = Refusal.declare("witness_in_use", "A table or a live round still draws with the witness.")
WITNESS_KEY_USED = Refusal.declare("witness_key_used", "Another witness has, or had, this public key.")
WITNESS_NOT_FOUND = NotFound.declare("witness_not_found", "There is no such witness.")

MAX_WITNESSES = 100
"""With those that have been dismissed, whose last cosignatures every export still carries."""

WitnessKeyText = Annotated[str, Meta(max_length=200)]


@record("witness")
class Witness(Record, frozen=True):
    key: str
    token: str
    dismissed: bool = False


def find_witness(books: Books, id: str) -> Witness:
    witness = books.get(Witness, id)
    if witness is None:
        raise WITNESS_NOT_FOUND(f"There is no witness {id}.", id=id)
    return witness


def find_serving(books: Books, id: str) -> Witness:
    witness = find_witness(books, id)
    if witness.dismissed:
        raise WITNESS_DISMISSED(
            f"The witness {id} has been dismissed. A table needs another `witness`, or none.", id=id
        )
    return witness


@fact("witness.appointed")
class WitnessAppointed(Fact, frozen=True):
    key: WitnessKeyText
    token: str
    """The id of the token that the next event issues."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Witness(event.stream, self.key, self.token))


@fact("witness.token_replaced")
class WitnessTokenReplaced(Fact, frozen=True):
    token: str

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Witness, event.stream, lambda witness: replace(witness, token=self.token))


@fact("witness.dismissed")
class WitnessDismissed(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Witness, event.stream, lambda witness: replace(witness, dismissed=True))


@command(WitnessAppointed, by=OWNERS)
def appoint(decision: Decision, appointed: WitnessAppointed) -> None:
    others, point_of = decision.books.every(Witness), decision.chance.signatures.point
    if not decision.stream.startswith("wit_") or any(other.id == decision.stream for other in others):
        raise BAD_ID("A witness needs a new id that starts with wit_.")
    if decision.books.house.draws < 2:
        raise UNKNOWN_VERSION("A witness needs version 2 of the draws, which is not in force in this house yet.")
    if len(others) >= MAX_WITNESSES:
        raise TOO_MANY_WITNESSES(f"A house appoints at most {MAX_WITNESSES} witnesses in all.", limit=MAX_WITNESSES)
    # A cosignature does not cover its signer's name, so one public key under two names would count twice.
    point = point_of(appointed.key)
    if twin := next((other for other in others if point_of(other.key) == point), None):
        raise WITNESS_KEY_USED(f"That public key was appointed before, as {twin.id}.", field="key", id=twin.id)
    decision.emit(appointed)
    _issue(decision, appointed.token)


@command(WitnessTokenReplaced, by=OWNERS)
def replace_token(decision: Decision, replaced: WitnessTokenReplaced) -> None:
    witness = find_serving(decision.books, decision.stream)
    decision.emit(replaced)
    _revoke(decision, witness.token)
    _issue(decision, replaced.token)


@command(WitnessDismissed, by=OWNERS)
def dismiss(decision: Decision, dismissed: WitnessDismissed) -> None:
    books, witness = decision.books, find_serving(decision.books, decision.stream)
    # No table loses its witness as a side effect: each needs a significant event of its own.
    for table in books.every(Table):
        round = books.rounds.get(table.id)
        if round and (table.witness == witness.id or round.witness == witness.key):
            raise WITNESS_IN_USE(
                f"{table.id} draws with this witness. Change its `witness`, and let its round end.",
                id=table.id,
            )
    decision.emit(dismissed)
    _revoke(decision, witness.token)


def _issue(decision: Decision, token: str) -> None:
    require_new_id(decision.books, token)
    decision.emit(TokenIssued("witness", by=issuer_for(decision.actor)), stream=token)


def _revoke(decision: Decision, id: str) -> None:
    for token in unrevoked(decision.books, [id]):
        decision.emit(TokenRevoked(), stream=token.id)
