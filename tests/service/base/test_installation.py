import dataclasses
import hmac
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bryony_service.base.atomic_files import write_private
from bryony_service.base.installation import Installation, InstallationError, default_folder

SECRET = bytes(range(32))


def hkdf(salt, label):
    """RFC 5869, for one block of output."""
    return hmac.digest(hmac.digest(salt, SECRET, "sha256"), label + b"\x01", "sha256")


@pytest.fixture
def installation(tmp_path):
    (tmp_path / "secret.key").write_text(SECRET.hex() + "\r\n")
    return Installation.open(tmp_path, create=False)


def test_keys_are_hkdf_of_the_secret_under_labels_that_never_change(installation):
    keys = dataclasses.asdict(installation.keys("main", b"salt"))
    assert keys == {
        purpose: hkdf(b"salt", f"bryony/1/{purpose}/main".encode())
        for purpose in ("seed", "seal", "signing", "request", "token")
    }
    assert installation.fingerprint == hkdf(b"", b"bryony/1/fingerprint")


def test_no_two_houses_salts_or_purposes_share_a_key(installation):
    houses = [installation.keys(house, salt) for house in ("main", "annex") for salt in (b"1", b"2")]
    assert len({key for keys in houses for key in dataclasses.astuple(keys)}) == 20


def test_a_printed_installation_or_key_set_shows_no_secret(installation, tmp_path):
    assert repr(installation) == f"Installation(folder={tmp_path!r})"
    assert str(installation.keys("main", b"")) == "HouseKeys(...)"


def test_starts_that_race_agree_on_one_private_secret(tmp_path):
    folder = tmp_path / "new" / "data"
    with ThreadPoolExecutor(8) as pool:
        fingerprints = set(pool.map(lambda _: Installation.open(folder, create=True).fingerprint, range(8)))
    assert fingerprints == {Installation.open(folder, create=False).fingerprint}
    assert os.listdir(folder) == ["secret.key"]
    assert (folder / "secret.key").stat().st_mode & 0o777 == 0o600
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_missing_secret_is_made_only_when_asked(tmp_path):
    with pytest.raises(InstallationError, match=r"secret\.key is missing"):
        Installation.open(tmp_path / "data", create=False)
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("damage", [b"", b"ab" * 31, b"ab" * 33, b"zz" * 32, b"\xff" * 64])
def test_a_damaged_secret_is_refused_and_never_replaced(tmp_path, damage):
    (tmp_path / "secret.key").write_bytes(damage)
    with pytest.raises(InstallationError, match="damaged"):
        Installation.open(tmp_path, create=True)
    assert (tmp_path / "secret.key").read_bytes() == damage


def test_a_file_in_place_of_the_folder_is_refused_with_the_fix(tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(InstallationError, match="--data"):
        Installation.open(tmp_path / "data", create=True)


def test_a_private_file_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "owner.token"
    path.write_text("first")
    write_private(path, "second")
    with pytest.raises(UnicodeEncodeError):
        write_private(path, "third\ud800")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("second", 0o600)
    assert os.listdir(tmp_path) == ["owner.token"]


@pytest.mark.parametrize(
    ("uid", "data_home", "expected"),
    [
        (0, "/srv/data", "/var/lib/bryony"),
        (1000, "/srv/data", "/srv/data/bryony"),
        (1000, "", "/home/anne/.local/share/bryony"),
        (1000, "relative", "/home/anne/.local/share/bryony"),
    ],
)
def test_the_default_folder_follows_xdg_but_for_root(monkeypatch, uid, data_home, expected):
    monkeypatch.setattr(os, "geteuid", lambda: uid)
    monkeypatch.setenv("HOME", "/home/anne")
    monkeypatch.setenv("XDG_DATA_HOME", data_home)
    assert default_folder() == Path(expected)
