"""That notices began or ceased to leave the house. Where they go stays out of the log: a URL may hold a secret."""

from typing import Any

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.roles import OWNERS
from bryony_domain.ledger.codes import BAD_ID
from bryony_domain.ledger.refusals import NotFound, Refusal

TOO_MANY_WEBHOOKS = Refusal.declare("too_many_webhooks", "The house has as many webhooks as it may.")
WEBHOOK_NOT_FOUND = NotFound.declare("webhook_not_found", "There is no such webhook.")

MAX_WEBHOOKS = 20


@record("webhook")
class Webhook(Record, frozen=True):
    pass


def find_webhook(books: Books, id: str) -> Webhook:
    webhook = books.get(Webhook, id)
    if webhook is None:
        raise WEBHOOK_NOT_FOUND(f"There is no webhook {id}.", id=id)
    return webhook


@fact("webhook.added")
class WebhookAdded(Fact, frozen=True):
    types: tuple[str, ...]

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Webhook(event.stream))


@fact("webhook.removed")
class WebhookRemoved(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.remove(Webhook, event.stream)


@command(WebhookAdded, by=OWNERS)
def add(decision: Decision, added: WebhookAdded) -> None:
    known = decision.books.ids(Webhook.kind)
    if len(known) >= MAX_WEBHOOKS:
        raise TOO_MANY_WEBHOOKS(f"A house has at most {MAX_WEBHOOKS} webhooks; remove one first.", limit=MAX_WEBHOOKS)
    if not decision.stream.startswith("whk_") or decision.stream in known:
        raise BAD_ID("A webhook needs a new id that starts with whk_.")
    decision.emit(added)


@command(WebhookRemoved, by=OWNERS)
def remove(decision: Decision, removed: WebhookRemoved) -> None:
    find_webhook(decision.books, decision.stream)
    decision.emit(removed)
