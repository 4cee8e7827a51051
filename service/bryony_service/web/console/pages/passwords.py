"""Staff's own accounts: joining by invitation, signing in by password, and one-time codes."""

import ipaddress
import secrets

import msgspec
import pyotp
from litestar import get, post

from bryony_domain.house.staff import BAD_ONE_TIME_CODE
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.base.answers import Answer
from bryony_service.node.house import House
from bryony_service.usecases import passwords
from bryony_service.usecases.call import Call
from bryony_service.usecases.passwords import Entered, Guesser, Offer, PasswordClaim, ProvenMember
from bryony_service.web.console.forms import Fields
from bryony_service.web.console.guards import csrf_cookie, staff
from bryony_service.web.console.pages.signing_in import HOUSE_KEPT_SECONDS, arrive, house_asked_for, house_named
from bryony_service.web.console.rendering import qr_code
from bryony_service.web.console.sessions import seal, unseal
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

ACCOUNT = "/console/account"
OFFER_SECONDS = 900
PEOPLE_REMEMBERED = 30
"""By one browser, which may stand at a counter."""

_SIGNED_IN = staff(passwords.get_own_account)


async def _browsers(visit: Visit, house: House) -> dict[str, str]:
    opened = await unseal(visit.node, "known", visit.cookie(f"known_{house.name}"))
    return msgspec.json.decode(opened[1], type=dict[str, str]) if opened and opened[0] is house else {}


async def _guesser(visit: Visit, house: House) -> Guesser:
    address = visit.request.client.host if visit.request.client else ""
    if ":" in address and not (parsed := ipaddress.IPv6Address(address)).ipv4_mapped:
        address = parsed.packed[:8].hex()  # One subscriber has all the rest.
    return Guesser(address, await _browsers(visit, house))


async def _go_on(visit: Visit, house: House, outcome: Entered | Offer, notice: str = "") -> Reply:
    if isinstance(outcome, Offer):
        issuer = f"Bryony {house.name}"
        return visit.show_once(
            "one_time_code.html",
            offer=seal(house, "offer", msgspec.json.encode(outcome).decode(), OFFER_SECONDS),
            secret=outcome.secret,
            qr=qr_code(
                pyotp.TOTP(outcome.secret).provisioning_uri(name=outcome.name.replace(":", " "), issuer_name=issuer)
            ),
        )
    others = [known for known in (await _browsers(visit, house)).items() if known[0] != outcome.id]
    known = msgspec.json.encode(dict([*others, (outcome.id, secrets.token_hex(8))][-PEOPLE_REMEMBERED:])).decode()
    visit.set_cookie(f"known_{house.name}", seal(house, "known", known, HOUSE_KEPT_SECONDS), HOUSE_KEPT_SECONDS)
    await visit.sign_in(house, outcome.token, own_token=True)
    onward = arrive(visit, house, "staff")
    return visit.done(Answer(200, b""), ACCOUNT, notice) if notice else onward


def _new_password(form: Fields) -> str:
    if (password := form.required("new_password", "A new password")) != form.text("again"):
        raise INVALID_REQUEST("The two passwords differ. Type them again.")
    return password


@get("/sign-in/staff", middleware=[csrf_cookie])
async def password_form(visit: Visiting) -> Reply:
    return visit.render("password.html", house=house_asked_for(visit), next=visit.query.text("next"))


@post("/sign-in/staff", middleware=[csrf_cookie])
async def take_password(visit: Visiting, form: Form) -> Reply:
    house, claim = await house_named(visit, form), form.into(PasswordClaim, "name", "password", "code")
    return await _go_on(
        visit, house, await passwords.sign_in(Call(visit.node, house), claim, await _guesser(visit, house))
    )


@get("/join", middleware=[csrf_cookie])
async def invitation_form(visit: Visiting) -> Reply:
    return visit.render("join.html", house=house_asked_for(visit), shortest=passwords.SHORTEST_PASSWORD)


@post("/join", middleware=[csrf_cookie])
async def join(visit: Visiting, form: Form) -> Reply:
    house, shown = await house_named(visit, form), form.required("secret", "The invitation").rpartition("#code=")[2]
    outcome = await passwords.accept_invitation(Call(visit.node, house), shown, _new_password(form))
    return await _go_on(visit, house, outcome, "Your password is set, and you are signed in.")


async def _take_up_code(visit: Visit, form: Fields) -> Reply:
    if (opened := await unseal(visit.node, "offer", form.text("offer") or "")) is None:
        raise BAD_ONE_TIME_CODE("This page is too old. Sign in again, and scan the new code.")
    house, offer = opened[0], msgspec.json.decode(opened[1], type=Offer)
    outcome = await passwords.take_up_code(Call(visit.node, house), offer, form.required("code", "The code"))
    return await _go_on(visit, house, outcome, "From now on you sign in with a one-time code too.")


@post("/sign-in/code", middleware=[csrf_cookie])
async def take_up_required_code(visit: Visiting, form: Form) -> Reply:
    return await _take_up_code(visit, form)


@post("/account/code", guards=_SIGNED_IN)
async def take_up_chosen_code(visit: Visiting, form: Form) -> Reply:
    return await _take_up_code(visit, form)


@get("/account", guards=_SIGNED_IN)
async def account(visit: Visiting) -> Reply:
    own = await passwords.get_own_account(visit.call)
    return visit.render("account.html", account=own, shortest=passwords.SHORTEST_PASSWORD)


async def _prove_again(visit: Visit, form: Fields) -> ProvenMember:
    """A screen that was left open is not enough."""
    if (own := await passwords.get_own_account(visit.call)) is None:
        raise INVALID_REQUEST("You are signed in with a token, which has no password.")
    claim = form.into(PasswordClaim, "password", "code", name=own.name)
    return await passwords.prove(visit.call, claim, await _guesser(visit, visit.call.house))


@post("/account/password", guards=_SIGNED_IN)
async def change_password(visit: Visiting, form: Form) -> Reply:
    password = _new_password(form)
    outcome = await passwords.change_password(visit.call, await _prove_again(visit, form), password)
    return await _after_a_change(visit, outcome, "Your password is changed, and your other sessions have ended.")


@post("/account/offer", guards=_SIGNED_IN)
async def offer_code(visit: Visiting, form: Form) -> Reply:
    return await _go_on(visit, visit.call.house, passwords.offer_code(await _prove_again(visit, form)))


@post("/account/no-code", guards=_SIGNED_IN)
async def give_up_code(visit: Visiting, form: Form) -> Reply:
    outcome = await passwords.give_up_code(visit.call, await _prove_again(visit, form))
    return await _after_a_change(visit, outcome, "From now on you sign in by password alone.")


async def _after_a_change(visit: Visit, outcome: Entered | Offer, notice: str) -> Reply:
    """This session has ended too. If the house now asks for a code, they are offered one as they sign in."""
    if isinstance(outcome, Offer):
        return visit.redirect("/console/sign-in/staff")
    return await _go_on(visit, visit.call.house, outcome, notice)
