"""An installation's folder, and the one secret in it from which every house's keys are derived."""

import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from bryony_service.base.atomic_files import drafting, write_private

SECRET_FILE = "secret.key"
TOKEN_FILE = "owner.token"
KEY_BYTES = 32


class InstallationError(Exception):
    """The data folder or its secret cannot be used. The message says what to do."""


def default_folder() -> Path:
    if os.geteuid() == 0:
        return Path("/var/lib/bryony")
    data_home = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (data_home if data_home.is_absolute() else Path.home() / ".local" / "share") / "bryony"


def has_secret(folder: Path) -> bool:
    """False for a folder that is out of reach too: whatever uses it next will say so."""
    return os.path.exists(folder / SECRET_FILE)


def keep_owner_token(folder: Path, token: str) -> None:
    """That of the house `main`."""
    write_private(folder / TOKEN_FILE, token + "\n")


@dataclass(frozen=True, slots=True, repr=False)
class HouseKeys:
    """One key for each purpose, so that nothing made for one can pass for another."""

    seed: bytes
    seal: bytes
    signing: bytes
    request: bytes
    token: bytes

    def __repr__(self) -> str:
        return "HouseKeys(...)"


@dataclass(frozen=True, slots=True)
class Installation:
    folder: Path
    _secret: bytes = field(repr=False)

    @classmethod
    def open(cls, folder: Path, *, create: bool, secret_file: Path | None = None) -> Self:
        """Read the folder's secret, or a copy. With `create`, make the folder and the secret if they are missing."""
        path = secret_file or folder / SECRET_FILE
        try:
            if create and not path.exists():
                _create_secret(path, os.urandom(KEY_BYTES))
            stored = path.read_bytes()
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not create:
                raise InstallationError(
                    f"{path} is missing. Point --data at the installation's folder, or copy {SECRET_FILE} there "
                    "from another node or from where you keep it. A new installation begins with `bryony serve`."
                ) from None
            raise InstallationError(
                f"Cannot use {path}: {error.strerror}. Run as the folder's owner, or choose another with --data."
            ) from None
        return cls(folder, _parse_secret(path, stored))

    @property
    def fingerprint(self) -> bytes:
        """Tells whether two nodes hold the same secret, and nothing else about it."""
        return self._derive(b"bryony/1/fingerprint", salt=b"")

    @property
    def backup_key(self) -> bytes:
        return self._derive(b"bryony/1/backup", salt=b"")

    @property
    def csrf_key(self) -> bytes:
        return self._derive(b"bryony/1/csrf", salt=b"")

    def require(self, fingerprints: set[bytes]) -> None:
        """Refuse a database whose houses were made with another secret."""
        if fingerprints - {self.fingerprint}:
            raise InstallationError(
                f"{self.folder / SECRET_FILE} is not the secret that this database's houses were made with. "
                "Copy that file from another node, or from where you keep it."
            )

    def keep_secret(self) -> None:
        """Put a secret that was read from a copy in its folder. It never replaces another."""
        _create_secret(self.folder / SECRET_FILE, self._secret)
        if self.open(self.folder, create=False) != self:
            raise InstallationError(f"{self.folder} belongs to an installation with another secret. Use a new folder.")

    def keys(self, house: str, salt: bytes) -> HouseKeys:
        # These labels are part of the stored format: a change would orphan every seal, signature and token.
        def key(purpose: str) -> bytes:
            return self._derive(f"bryony/1/{purpose}/{house}".encode(), salt)

        return HouseKeys(key("seed"), key("seal"), key("signing"), key("request"), key("token"))

    def _derive(self, label: bytes, salt: bytes) -> bytes:
        return HKDF(SHA256(), KEY_BYTES, salt, label).derive(self._secret)


def _create_secret(path: Path, secret: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Of two processes that start together, both then read the winner's secret.
    with drafting(path, replace=False) as file:
        file.write(f"{secret.hex()}\n".encode())


def _parse_secret(path: Path, stored: bytes) -> bytes:
    with contextlib.suppress(ValueError):
        secret = bytes.fromhex(stored.decode("ascii"))
        if len(secret) == KEY_BYTES:
            return secret
    raise InstallationError(
        f"{path} is damaged: it should hold {2 * KEY_BYTES} hexadecimal digits. Copy it from another node, or from "
        "where you keep it. A new secret could not continue the books."
    )
