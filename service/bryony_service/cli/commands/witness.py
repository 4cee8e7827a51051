import contextlib
import gc
import signal
import sqlite3
import sys
import traceback
from pathlib import Path
from urllib.parse import urlsplit

import click
import structlog

from bryony_service.base import logs
from bryony_service.base.signed_notes import MalformedNote, VerifierKey
from bryony_service.cli import flags, witnessing
from bryony_service.cli.flags import FILE, flag, key_or_file
from bryony_service.witness.client import HouseClient
from bryony_service.witness.follower import Halted, WitnessFollower
from bryony_service.witness.store import CannotWitness, Store

log = structlog.get_logger()


def _check_url(_: click.Context, __: click.Parameter, url: str) -> str:
    with contextlib.suppress(ValueError):
        parts = urlsplit(url := url.strip().rstrip("/"))
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and parts.path.rpartition("/")[0].endswith("/v1/houses")
        ):
            return url
    raise click.BadParameter("give the house's whole address, such as https://casino.example/v1/houses/main")


@click.command("witness")
@witnessing.data
@flag("--house-url", required=True, metavar="URL", callback=_check_url, help="It ends in /v1/houses/NAME.")
@flag("--key", required=True, metavar="HOUSE_KEY", help="What the house's /key returns, or a file that holds it.")
@flag(
    "--token-file",
    required=True,
    type=FILE,
    metavar="FILE",
    help="Holds the token that the house issued when it appointed this witness.",
)
@flag(
    "--port", type=flags.PORT, help="Serve a status page, the shares and metrics on this port; 0 for any that is free."
)
@flag("--host", default="127.0.0.1", help="The address for --port.")
@flag("--log-level", type=click.Choice(logs.LEVELS), default="info", help="Notices and trouble are warnings.")
def command(
    data: Path, house_url: str, key: str, token_file: Path, port: int | None, host: str, log_level: str
) -> None:
    """Follow a house's log, decide every command again, cosign what is right, and sign the shares of its draws.

    Runs until it is stopped. Exits with 1 if the house forks its log or breaks a rule, and 2 if it cannot run.
    """
    logs.configure(log_level)
    # It can be killed at any moment without harm, so a signal need not wait for anything.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    with witnessing.using(data), contextlib.ExitStack() as stack:
        house, token = _house_key(key), _token(token_file)
        store = stack.enter_context(contextlib.closing(Store(data)))
        stack.enter_context(store.alone())
        try:
            witness = WitnessFollower(
                store, house, stack.enter_context(contextlib.closing(HouseClient(house_url, token, data)))
            )
            if port is not None:
                stack.enter_context(_status_page(witness, store, host, port))
            gc.freeze()
            witness.run()
        except Halted as halted:
            click.echo(f"HALTED. {halted}", err=True)
            sys.exit(1)
        except (CannotWitness, OSError, sqlite3.Error):
            raise
        except Exception:  # Python would exit with 1, which accuses the house.
            traceback.print_exc()
            sys.exit(2)


def _house_key(given: str) -> VerifierKey:
    try:
        return VerifierKey(key_or_file(given))
    except MalformedNote as error:
        raise CannotWitness(f"The house's --key cannot be used: {error}.") from None


def _token(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        token = file.read(1_000).strip()
    if not (token.startswith("bry_") and token.isascii() and token.isprintable()):
        raise CannotWitness(f"{path} must hold the witness's token alone, as UTF-8 text that begins bry_.")
    return token


def _status_page(
    witness: WitnessFollower, store: Store, host: str, port: int
) -> contextlib.AbstractContextManager[None]:
    # These take a second to load, which a witness without a page is spared.
    from bryony_service.web import server
    from bryony_service.web.witness.app import serving
    from bryony_service.witness.status import Reporter

    try:
        listener = server.listen(host, port)
    except server.ListenError as error:
        raise CannotWitness(error.message) from None
    log.info("serving", url=server.url_of(listener))
    return serving(Reporter(witness, store), listener)
