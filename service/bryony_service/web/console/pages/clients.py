"""The programs that work with the house: their powers and budgets, and the webhooks that tell them what happens."""

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.usecases import notices, powers, tokens
from bryony_service.web.console.forms import Fields
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.staff import new_token
from bryony_service.web.console.visit import Form, Reply, Visiting

HERE = "/console/clients"

POWERS = {
    "open_tables": (
        "Open tables",
        "Seeded ones, whose banks come from its budget. It can change, void at and close its own.",
    ),
    "give_gifts": ("Give gifts", "From the vault, within its budget."),
    "move_cash": (
        "Buy in and cash out",
        "The house takes its word that the money has changed hands. No budget bounds this.",
    ),
    "erase": ("Erase guests", "Only those whom it registered."),
}
NOTICES = {
    "Results of rounds": ("round.settled", "round.voided", "round.corrected"),
    "Changes of balance at the cage": ("balance.changed",),
    "Bars, exclusions and erasures": ("player.barred", "player.unbarred", "player.self_excluded", "player.erased"),
    "Answers to requests for approval": ("approval.granted", "approval.declined"),
    "Alerts and exceptions": ("alert.raised", "exception.raised"),
    "Closes of the day": ("day.closed",),
}


@get("/clients", guards=staff(notices.list_webhooks))
async def the_clients(visit: Visiting) -> Reply:
    clients = await visit.every(tokens.list_tokens, tokens.TokenQuery(role="client"))
    return visit.render(
        "clients.html",
        clients=[client for client in clients if not client.revoked],
        webhooks=(await notices.list_webhooks(visit.call)).webhooks,
        powers=POWERS,
        groups=NOTICES,
    )


def _ticked(form: Fields) -> list[str]:
    return [power for power in POWERS if form.text(power)]


@post("/clients", guards=staff(tokens.issue_token))
async def add_client(visit: Visiting, form: Form) -> Reply:
    budget = form.optional_amount("budget", "The budget")
    asked = form.into(tokens.TokenRequest, "name", role="client", may=_ticked(form), budget=budget)
    return visit.show_once("client_secret.html", secret=await new_token(visit, asked), name=asked.name, of="token")


@post("/clients/{token:str}", guards=staff(powers.set_powers))
async def set_powers(visit: Visiting, form: Form, token: FromPath[str]) -> Reply:
    changes: dict[str, object] = {}
    if changed := {power for power in POWERS if form.changed(power)}:
        # The page may be old, so a box that was left alone keeps what the house has now.
        now = set((await powers.get_powers(visit.call, token)).may)
        changes["may"] = sorted(now - changed | changed.intersection(_ticked(form)))
    if form.changed("budget"):
        changes["budget"] = form.optional_amount("budget", "The budget")
    if not changes:
        return visit.unchanged(HERE)
    done = await powers.set_powers(visit.call, token, form.into(powers.PowersChange, **changes))
    return visit.done(done, HERE, "The program’s powers are saved.")


@post("/webhooks", guards=staff(notices.add_webhook))
async def add_webhook(visit: Visiting, form: Form) -> Reply:
    types = [type for number, group in enumerate(NOTICES.values()) if form.text(f"group{number}") for type in group]
    if not types:
        raise INVALID_REQUEST("Tick at least one kind of notice.")
    asked = form.into(notices.WebhookRequest, "url", types=types)
    added = (await notices.add_webhook(visit.call, asked)).value
    return visit.show_once("client_secret.html", secret=added.secret, name=asked.url, of="webhook")


@post("/webhooks/{webhook:str}/retry", guards=staff(notices.retry_webhook))
async def retry_webhook(visit: Visiting, form: Form, webhook: FromPath[str]) -> Reply:
    done = await notices.retry_webhook(visit.call, webhook, notices.RetryRequest())
    return visit.done(done, HERE, "The house will try again in a moment.")


@post("/webhooks/{webhook:str}/remove", guards=staff(notices.remove_webhook))
async def remove_webhook(visit: Visiting, form: Form, webhook: FromPath[str]) -> Reply:
    return visit.done(await notices.remove_webhook(visit.call, webhook), HERE, "The webhook is removed.")
