"""Members of staff: inviting them, changing their roles, resetting their passwords, and dismissing them."""

from collections.abc import Awaitable, Sequence
from typing import Literal

from msgspec import Struct

from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.roles import AUDITORS, OPERATOR, OWNERS, StaffRole
from bryony_domain.house.staff import Dismissed, Hired, PasswordReset, RoleChanged
from bryony_domain.house.tokens import STAFF_NOT_FOUND, Member, find_serving, serving_among
from bryony_domain.ledger.refusals import Refusal
from bryony_service.base import clock
from bryony_service.base.answers import Answer
from bryony_service.base.ids import new_id
from bryony_service.node.house import Done
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.store import texts
from bryony_service.store.staff import forget_secrets, invitation, staff_named
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Explained, Name, PageQuery, Strict
from bryony_service.writer.orders import Decider

NAME_TAKEN = Refusal.declare("name_taken", "Another member of staff signs in by that name.")


class StaffRequest(Strict, frozen=True):
    name: Name
    role: StaffRole


class Invitation(Struct, omit_defaults=True):
    position: int
    id: str
    expires: str
    invitation: str | None = None
    """With it, that person chooses a password, once."""
    url: str | None = None
    """The console's page for that."""


def _invited(decider: Decider, id: str) -> Invitation:
    member = find_serving(decider.books, id)
    return Invitation(member.since, id, member.invited_until or "")


def _with_secret(call: Call, answer: Answer[Invitation]) -> Answer[Invitation]:
    """It is added last, because the rest is remembered in the database."""
    invited, house = answer.read(Invitation), call.house
    invited.invitation = invitation(house.keys.token, invited.id, invited.position, invited.expires)
    invited.url = f"{call.node.public_url}/console/join?house={house.name}#code={invited.invitation}"
    return answer.saying(invited)


@usecase(by=OWNERS)
async def invite_staff(call: Call, body: StaffRequest) -> Answer[Invitation]:
    """Invite a member of staff, who will sign in to the console by this name."""
    house, id = call.house.name, new_id("stf")
    namesakes: list[str] = []

    async def find_namesakes(connection: Connection) -> None:
        namesakes[:] = await staff_named(connection, house, body.name)

    def work(decider: Decider) -> Invitation:
        if serving_among(decider.books, namesakes):
            raise NAME_TAKEN("Another member of staff signs in by that name. Add something to tell them apart.")
        decider.decide(id, Hired(body.role))
        return _invited(decider, id)

    async def name(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await texts.write_note(connection, house, id, None, body.name)

    return _with_secret(call, await call.submit(work, before=find_namesakes, after=name))


class StaffEntry(Struct):
    id: str
    name: str | None
    role: str
    status: Literal["invited", "invitation_lapsed", "serving", "dismissed"]
    one_time_code: bool


class StaffList(Struct):
    staff: list[StaffEntry]


def _entry(member: Member, name: str | None) -> StaffEntry:
    entry = StaffEntry(member.id, name, member.role, "dismissed" if member.left else "serving", member.one_time_code)
    if member.invited_until is not None:
        entry.status = "invited" if member.invited_until > clock.now() else "invitation_lapsed"
    return entry


@usecase(by=AUDITORS)
async def list_staff(call: Call, query: PageQuery) -> StaffList:
    """The staff, past and present, in the order of inviting."""

    def look(books: Books) -> list[Member]:
        return [member for member in books.every(Member) if member.id > (query.after or "")][: query.limit]

    members = await call.read(look)
    names = await call.house.query(texts.notes, [member.id for member in members])
    return StaffList([_entry(member, names.get(member.id)) for member in members])


def _change(call: Call, staff: str, command: Fact, reason: str | None) -> Awaitable[Answer[Done]]:
    def work(decider: Decider) -> Done:
        decider.decide(staff, command)
        return Done(decider.position)

    async def after(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        if isinstance(command, Dismissed):
            await forget_secrets(connection, call.house.name, staff)
        if reason:
            await texts.write_note(connection, call.house.name, str(events[0].position), None, reason)

    # It looks through every token of the house.
    return call.submit(work, before=allow_long_work, after=after)


class RoleRequest(Explained, frozen=True, kw_only=True):
    role: StaffRole


@usecase(by=OWNERS)
async def change_role(call: Call, staff: str, body: RoleRequest) -> Answer[Done]:
    """Change a role. It ends that person's sessions, and revokes tokens they hold or issued that outrank the new one."""
    return await _change(call, staff, RoleChanged(body.role), body.reason)


@usecase(by=OWNERS)
async def dismiss_staff(call: Call, staff: str, body: Explained) -> Answer[Done]:
    """End a leaver's sessions, tokens and waiting requests, and the tokens, codes and invitations that they issued."""
    return await _change(call, staff, Dismissed(), body.reason)


@usecase(by=OWNERS)
async def reset_password(call: Call, staff: str) -> Answer[Invitation]:
    """End a person's password, one-time code and sessions, and invite them again."""

    def work(decider: Decider) -> Invitation:
        decider.decide(staff, PasswordReset())
        return _invited(decider, staff)

    async def after(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await forget_secrets(connection, call.house.name, staff)

    return _with_secret(call, await call.submit(work, before=allow_long_work, after=after))


@usecase(by={OPERATOR})
async def find_staff(call: Call, name: str) -> str:
    named = await call.house.query(staff_named, name)
    if (member := await call.read(lambda books: serving_among(books, named))) is None:
        raise STAFF_NOT_FOUND(f"Nobody called {name} works at the house {call.house.name}.")
    return member.id
