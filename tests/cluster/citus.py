"""A Citus coordinator and two workers, set up from deploy/cluster/citus."""

import os
import time
from pathlib import Path

import pytest

SERVERS = ("coordinator", "worker1", "worker2")


def start_citus(site):
    if not os.environ.get("BRYONY_TEST_CITUS"):
        pytest.skip("set BRYONY_TEST_CITUS to the bin folder of a PostgreSQL that has the Citus extension")
    programs = Path(os.environ["BRYONY_TEST_CITUS"])

    def psql(machine, script, database="bryony"):
        url = site.url(machine, "SUPERUSER").removesuffix("bryony") + database
        site.run(programs / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url, input=script)

    for machine in SERVERS:
        data, password = site.home(machine) / "data", site.write(machine, "password", site.passwords["SUPERUSER"])
        options = "--username=postgres", f"--pwfile={password}", "--encoding=UTF8", "--locale=C", "--no-sync"
        site.run(programs / "initdb", *options, data)
        with (data / "postgresql.conf").open("a") as settings:
            settings.write(site.text(machine, "citus/citus.conf"))
        (data / "pg_hba.conf").write_text(site.text(machine, "citus/pg_hba.conf"))
        site.write(machine, ".pgpass", site.text(machine, "citus/pgpass"))
        server = site.start(machine, programs / "postgres", "-D", data)
        ready = [programs / "pg_isready", "--quiet", "--dbname", site.url(machine, "SUPERUSER")]
        while site.run(*ready, check=False).returncode:
            assert server.running(), site.logs()
            time.sleep(0.1)
        psql(machine, site.text(machine, "database/create.sql"), "postgres")
        psql(machine, "CREATE EXTENSION citus")
    psql("coordinator", site.text("coordinator", "citus/join.sql"))
