"""The error codes that several parts of the house give."""

from bryony_domain.ledger.refusals import Refusal

COUNT_SUPERSEDED = Refusal.declare(
    "count_superseded", "The till or the tray has been counted again since, or has changed."
)
DAY_NOT_CLOSED = Refusal.declare("day_not_closed", "Something other than the close follows a cut-off.")
NOT_DUE = Refusal.declare("not_due", "A timer acted early.")
