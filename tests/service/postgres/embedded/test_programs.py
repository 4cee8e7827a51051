import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bryony_service.postgres.embedded import (
    EmbeddedError,
    EmbeddedServer,
    Programs,
    conda_forge,
    find_programs,
    programs,
)


@pytest.fixture
def machine(monkeypatch):
    """A machine with no PostgreSQL, in a folder that root's stand-in can reach."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        root = Path(name).resolve()
        root.chmod(0o755)
        monkeypatch.setattr(programs, "USUAL_PLACES", (f"{root}/lib/*",))
        monkeypatch.setenv("PATH", str(root / "path"))
        monkeypatch.setenv("BRYONY_CACHE", str(root / "the caché"))
        monkeypatch.delenv("BRYONY_POSTGRES", raising=False)
        yield root


def script(path, text):
    umask = os.umask(0o022)
    path.parent.mkdir(parents=True, exist_ok=True)
    os.umask(umask)
    path.write_text(f"#!/bin/sh\necho '{text}'\n")
    path.chmod(0o755)


def install(folder, major):
    for name in ("initdb", "postgres"):
        script(folder / name, f"{name} (PostgreSQL) {major}.2")
    return Programs(folder, major)


def test_new_data_gets_the_newest_version_and_old_data_its_own(machine):
    old, new = install(machine / "lib/15", 15), install(machine / "lib/16", 16)
    assert (find_programs(), find_programs(15)) == (new, old)


def test_a_lone_link_on_the_path_leads_to_its_folder(machine):
    installed = install(machine / "elsewhere", 16)
    (machine / "path").mkdir()
    (machine / "path/initdb").symlink_to(installed.bin / "initdb")
    assert find_programs() == installed


def test_pg_config_is_asked_too(machine):
    installed = install(machine / "elsewhere", 16)
    script(machine / "path/pg_config", installed.bin)
    assert find_programs() == installed


def test_a_fetched_build_serves_when_the_machines_is_too_old_or_not_wanted(machine, monkeypatch):
    install(machine / "lib/14", 14)
    fetched = install(machine / "the caché/postgresql-17/bin", 17)
    (fetched.bin.parent / ".complete").touch()
    assert find_programs() == fetched
    install(machine / "lib/18", 18)
    monkeypatch.setenv("BRYONY_POSTGRES", "conda-forge")
    assert find_programs() == fetched


@pytest.mark.parametrize(
    ("folder", "major", "cause"),
    [("none", None, "no program named initdb"), ("14", None, "15 or later"), ("16", 15, "only PostgreSQL 15")],
)
def test_a_chosen_folder_that_will_not_do_is_refused_with_the_cause(machine, monkeypatch, folder, major, cause):
    for version in (14, 15, 16):
        install(machine / f"lib/{version}", version)
    monkeypatch.setenv("BRYONY_POSTGRES", str(machine / "lib" / folder))
    with pytest.raises(EmbeddedError, match=f"{cause}.*BRYONY_POSTGRES"):
        find_programs(major)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_programs_that_only_root_can_reach_are_passed_over(machine):
    reachable = install(machine / "lib/15", 15)
    install(machine / "lib/16", 16).bin.chmod(0o700)
    assert find_programs() == reachable


def test_a_failed_fetch_names_its_cause_and_the_ways_round_it(machine, monkeypatch):
    def offline(command, **_):
        raise subprocess.CalledProcessError(1, command, stderr=b"no route to the channel")

    monkeypatch.setattr(subprocess, "run", offline)
    with pytest.raises(EmbeddedError, match=r"(?s)no route to the channel.*--database-url"):
        conda_forge.provide(None)
    assert list(machine.rglob(".complete")) == []


@pytest.mark.skipif(os.environ.get("CI") != "true", reason="downloads PostgreSQL; set CI=true")
def test_racing_starts_mend_a_broken_fetch_from_conda_forge_and_run_it(machine):
    script(machine / "the caché/postgresql-17/bin/postgres", "half a download")
    umask = os.umask(0o077)
    try:
        with ThreadPoolExecutor(2) as pool:
            found = set(pool.map(find_programs, [None, None]))
    finally:
        os.umask(umask)
    assert found == {Programs(machine / "the caché/postgresql-17/bin", 17)}
    with EmbeddedServer(machine / "data") as server:
        version = subprocess.check_output([server.bin / "psql", server.service_url, "-XAtc", "SHOW server_version"])
    assert version.startswith(b"17.")
