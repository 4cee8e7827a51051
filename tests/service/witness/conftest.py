import pytest

from bryony_service.witness import follower


@pytest.fixture(autouse=True)
def cosigning_at_every_step(monkeypatch):
    monkeypatch.setattr(follower, "COSIGN_SECONDS", 0)
