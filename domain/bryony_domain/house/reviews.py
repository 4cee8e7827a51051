"""Somebody has looked into one of the exceptions. Their reason is kept beside the log."""

from typing import Annotated

from msgspec import Meta

from bryony_domain.core.books import HOUSE
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Fact, fact
from bryony_domain.house.roles import AUDITORS
from bryony_domain.ledger.codes import INVALID_REQUEST


@fact("exception.reviewed")
class ExceptionReviewed(Fact, frozen=True):
    """The rules know no exceptions. The report passes over a review of one that it lacks, or by one of its actors."""

    exception: Annotated[str, Meta(max_length=40)]
    through: int
    """The last of its events that the reviewer saw. If it grows, it needs another review."""


@command(ExceptionReviewed, by=AUDITORS)
def review(decision: Decision, reviewed: ExceptionReviewed) -> None:
    if not 1 <= reviewed.through <= decision.books.position:
        raise INVALID_REQUEST("`through` must be a position in the log.")
    decision.emit(reviewed, stream=HOUSE)
