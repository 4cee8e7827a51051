"""A clock that a test sets by hand, for the nodes in its own process."""

from bryony_service.base import clock


class WallClock:
    def __init__(self, monkeypatch, minute):
        self.set(minute)
        monkeypatch.setattr(clock, "now", lambda: self.at)

    def set(self, minute):
        """In UTC, as in 2026-12-21T20:00."""
        self.at = at(minute)


def at(minute):
    return f"{minute}:00.000000Z"
