"""Signing staff in by password and one-time code, and choosing those. Every way through ends in a new session."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hmac import compare_digest
from typing import Annotated

import pyotp
from msgspec import Meta, Struct

from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.controls import controls
from bryony_domain.house.roles import SIGNING_IN, STAFF, Actor
from bryony_domain.house.staff import (
    BAD_ONE_TIME_CODE,
    PasswordSet,
    StaffSignedIn,
    StaffSignedOut,
    bad_invitation,
    bad_password,
    must_enrol,
)
from bryony_domain.house.tokens import Member, find_serving, serving_among
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.base import clock
from bryony_service.base.answers import Answer
from bryony_service.base.names import name_key
from bryony_service.base.passwords import hash_password, is_password, place_in_queue, step_of
from bryony_service.node.house import Done
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.store import texts
from bryony_service.store.credentials import NewToken
from bryony_service.store.guesses import Guesses
from bryony_service.store.staff import Secrets, invitation, read_secrets, staff_named, write_secrets
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Name, Strict
from bryony_service.writer.orders import Decider

SHORTEST_PASSWORD = 12
MAX_PASSWORD = 200


class PasswordClaim(Strict, frozen=True):
    name: Name
    password: Annotated[str, Meta(max_length=MAX_PASSWORD)]
    code: Annotated[str, Meta(max_length=20)] = ""


@dataclass(frozen=True)
class Guesser:
    address: str
    browsers: dict[str, str]
    """For each person who has signed in from this browser, an id that it was given then."""


@dataclass(frozen=True)
class ProvenMember:
    """Somebody who has shown their invitation or password."""

    id: str
    name: str
    since: int
    secrets: Secrets = field(repr=False)
    step: int | None = None


class Offer(Struct, frozen=True):
    """A one-time code's secret, which is theirs once they show that their app has it."""

    id: str
    name: str
    since: int
    secret: str


@dataclass(frozen=True)
class Entered:
    id: str
    token: str = field(repr=False)


async def prove(call: Call, claim: PasswordClaim, guesser: Guesser) -> ProvenMember:
    house = call.house

    def guesses(*about: str) -> Guesses:
        return Guesses(house.database, house.name, house.keys.token, *about)

    named = await house.query(staff_named, claim.name)
    member = await house.writer.read(lambda books: serving_among(books, named))
    # A stranger may share an address with the staff, but not a browser from which they have signed in.
    browser = guesser.browsers.get(member.id) if member else None
    with place_in_queue(known=browser is not None):
        passwords = guesses("password", name_key(claim.name), browser or guesser.address)
        await passwords.count()
        held = await _secrets(call, member.id, member.since) if member and member.invited_until is None else None
        if not await is_password(held.password_hash if held else None, claim.password) or not member or not held:
            raise bad_password()
    await passwords.forgive()
    proven = ProvenMember(member.id, named[member.id], member.since, held)
    if held.code_secret is None:
        return proven
    if not claim.code:
        raise BAD_ONE_TIME_CODE("Give the one-time code that your app shows, too.")
    # These count from everywhere together, since whoever comes this far knows the password.
    await (codes := guesses("code", member.id, str(member.since))).count()
    step = _step(held.code_secret, claim.code)
    if step <= member.step:
        raise BAD_ONE_TIME_CODE("That one-time code has been used. Wait for the next.")
    await codes.forgive()
    return replace(proven, step=step)


async def _secrets(call: Call, id: str, since: int) -> Secrets | None:
    return await call.house.query(read_secrets, call.house.keys.token, id, since)


def _step(secret: str, code: str) -> int:
    if (step := step_of(secret, code, clock.now())) is None:
        raise BAD_ONE_TIME_CODE("That one-time code is wrong. If the next is too, look at your phone's clock.")
    return step


async def sign_in(call: Call, claim: PasswordClaim, guesser: Guesser) -> Entered | Offer:
    """An offer is for somebody who lacks the one-time code that the house asks for."""
    return await _enter(call, await prove(call, claim, guesser))


async def accept_invitation(call: Call, shown: str, password: str) -> Entered | Offer:
    house, id = call.house, shown.partition(".")[0][:64]
    member = await house.writer.read(lambda books: books.get(Member, id))
    if member is None or (until := member.invited_until or "") <= clock.now():
        raise bad_invitation()
    if not compare_digest(shown.encode(), invitation(house.keys.token, id, member.since, until).encode()):
        raise bad_invitation()
    name = (await call.house.query(texts.notes, [id])).get(id, "")
    chosen = Secrets(await _hash_new(password, name))
    return await _enter(call, ProvenMember(id, name, member.since, chosen), changed=True)


async def change_password(call: Call, proven: ProvenMember, password: str) -> Entered | Offer:
    chosen = Secrets(await _hash_new(password, proven.name), proven.secrets.code_secret)
    return await _enter(call, replace(proven, secrets=chosen), changed=True)


async def _hash_new(password: str, name: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise INVALID_REQUEST(
            f"A password has from {SHORTEST_PASSWORD} to {MAX_PASSWORD} characters.",
            field="password",
            limit=MAX_PASSWORD if len(password) > MAX_PASSWORD else SHORTEST_PASSWORD,
        )
    if name_key(password) == name_key(name) or len(set(password)) < 5:
        raise INVALID_REQUEST("That password is too easy to guess. A few unrelated words make a good one.")
    with place_in_queue(known=False):
        return await hash_password(password)


def offer_code(proven: ProvenMember) -> Offer:
    return Offer(proven.id, proven.name, proven.since, pyotp.random_base32())


async def take_up_code(call: Call, offer: Offer, code: str) -> Entered | Offer:
    step = _step(offer.secret, code)
    member = await call.house.writer.read(lambda books: books.get(Member, offer.id))
    if not member or member.since != offer.since or not (held := await _secrets(call, offer.id, offer.since)):
        raise BAD_ONE_TIME_CODE("Your account has changed since this page was made. Sign in again.")
    proven = ProvenMember(offer.id, offer.name, offer.since, Secrets(held.password_hash, offer.secret), step)
    return await _enter(call, proven, changed=True)


async def give_up_code(call: Call, proven: ProvenMember) -> Entered | Offer:
    return await _enter(call, replace(proven, secrets=Secrets(proven.secrets.password_hash), step=None), changed=True)


class _Outcome(Struct):
    since: int
    signed_in: bool


async def _enter(call: Call, proven: ProvenMember, changed: bool = False) -> Entered | Offer:
    house, id = call.house, proven.id
    token = NewToken(house.name, house.keys.token, proven.name)

    def work(decider: Decider) -> _Outcome:
        since = proven.since
        if changed:
            since = decider.decide(id, PasswordSet(since, proven.secrets.code_secret is not None))[0].position
        if must_enrol(decider.books, find_serving(decider.books, id)):
            return _Outcome(since, signed_in=False)
        decider.decide(token.id, StaffSignedIn(since, proven.step))
        return _Outcome(since, signed_in=True)

    async def after(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        for event in events:
            if isinstance(event.data, PasswordSet):
                await write_secrets(connection, house.name, house.keys.token, id, event.position, proven.secrets)
            elif isinstance(event.data, StaffSignedIn):
                await token.store(connection, events)

    # With no idempotency key, whose stored fingerprint would be a quick hash of the password.
    own = Call(call.node, house, Actor(id, SIGNING_IN, staff=id))
    outcome = (await own.submit(work, before=allow_long_work if changed else None, after=after)).read(_Outcome)
    return Entered(id, token.secret) if outcome.signed_in else offer_code(replace(proven, since=outcome.since))


class Account(Struct):
    name: str
    one_time_code: bool
    code_required: bool


@usecase(by=STAFF)
async def get_own_account(call: Call) -> Account | None:
    """None for a token that stands for no member of staff."""
    if (id := call.actor.staff) is None:
        return None
    name = (await call.house.query(texts.notes, [id])).get(id, "")

    def look(books: Books) -> Account:
        return Account(name, find_serving(books, id).one_time_code, controls(books).one_time_codes)

    return await call.read(look)


@usecase(by=STAFF)
async def end_own_session(call: Call) -> Answer[Done]:
    return await call.command(call.actor.id, StaffSignedOut())
