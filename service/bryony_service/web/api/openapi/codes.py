"""Every error code that is declared, by its status."""

from bryony_domain.ledger.refusals import ERROR_CODES
from bryony_service.base.answers import status_of


def by_status() -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    for status, name in sorted((status_of(code.kind), code.name) for code in ERROR_CODES):
        found.setdefault(status, []).append(name)
    return found
