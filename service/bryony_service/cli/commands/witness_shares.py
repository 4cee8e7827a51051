import contextlib
from pathlib import Path

import click
import msgspec

from bryony_service.cli import witnessing
from bryony_service.witness.store import Store


@click.command("witness-shares")
@witnessing.data
def command(data: Path) -> None:
    """Print every share that a witness has signed, for `bryony verify --shares`."""
    with witnessing.using(data), contextlib.closing(Store(data)) as store:
        for share in store.shares():
            click.echo(msgspec.json.encode(share))
