"""The files of deploy/, and the programs that check them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
DOT_ENV = {"DOMAIN": "localhost", "POSTGRES_PASSWORD": "a", "OWNER_PASSWORD": "o'/@#%", "SERVICE_PASSWORD": "s :?&"}


def validator(name):
    found = shutil.which(name, path=f"{ROOT}/.venv/validators/bin{os.pathsep}{os.environ['PATH']}")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed: see docs/operator/README.md")
    return found


def run(*command, **options):
    """All that it said, if it succeeded."""
    done = subprocess.run([*map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def instructions(kind):
    """The arguments of each of the Containerfile's instructions of a kind."""
    return re.findall(rf"^{kind} (.*)$", (DEPLOY / "Containerfile").read_text().replace("\\\n", ""), re.M)


def composed(**settings):
    """The services, as Compose itself reads them. It needs no engine for that."""
    command = (
        validator("docker-compose"),
        "--env-file",
        os.devnull,
        "--profile",
        "restore",
        "config",
        "--format",
        "json",
    )
    return json.loads(run(*command, cwd=DEPLOY, env=settings))["services"]
