"""An operator's slip on the command line is refused, and does no harm."""

from urllib.parse import urlsplit

import pytest

from tests.process import bryony


@pytest.mark.parametrize("command", [("backup",), ("export", "--output")])
async def test_no_output_replaces_the_secret_even_through_a_link(floor, tmp_path, command):
    secret, link = floor.folder / "secret.key", tmp_path / "latest"
    kept = secret.read_bytes()
    link.symlink_to(secret)
    for path in (secret, link):
        refused = await bryony(*command, path, "--data", floor.folder, "--database-url", floor.database.service)
        assert (refused.returncode, "would replace the secret" in refused.stderr) == (1, True)
    assert secret.read_bytes() == kept


async def test_a_forgotten_database_url_begins_no_second_database(floor):
    (floor.folder / "postgres").mkdir()
    before = sorted(floor.folder.rglob("*"))
    for command in (
        ("serve", "--port", 0),
        ("check",),
        ("after-rewind",),
        ("owner-token",),
        ("houses", "create", "annex"),
    ):
        refused = await bryony(*command, "--data", floor.folder)
        assert refused.returncode and "Give yours with --database-url" in refused.stderr, command
    assert sorted(floor.folder.rglob("*")) == before


async def test_an_embedded_database_that_cannot_be_read_is_named(floor):
    (floor.folder / "postgres").write_text("not a folder")
    refused = await bryony("serve", "--port", 0, "--data", floor.folder)
    assert refused.stderr.startswith(f"Error: Cannot use {floor.folder / 'postgres'}: Not a directory.")


async def test_a_role_that_can_still_change_events_is_not_called_restricted(database):
    refused = await bryony(
        "migrate", "--database-url", database.owner, "--grant", urlsplit(database.superuser).username
    )
    assert (refused.returncode, "can still change events" in refused.stderr) == (1, True)
    assert "cannot change" not in refused.stdout


async def test_a_grant_by_a_role_that_is_not_the_owner_is_not_called_done(database):
    refused = await bryony("migrate", "--database-url", database.service, "--grant", "pg_monitor")
    assert (refused.returncode, "Nothing was granted" in refused.stderr) == (1, True)
