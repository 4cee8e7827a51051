import contextlib
from pathlib import Path

import click

from bryony_service.cli import witnessing
from bryony_service.witness.store import Store


@click.command("witness-key")
@witnessing.data
def command(data: Path) -> None:
    """Print a witness's verifier key, making the key first if DIR has none."""
    with witnessing.using(data), contextlib.closing(Store(data, create=True)) as store:
        click.echo(store.cosigner().key)
