"""Runs what the manual marks as runnable: see examples.py.

The examples find `$HOUSE`, the owner's `$TOKEN`, an `$AUDITOR`, and the data folder as `DIR`. The address
http://127.0.0.1:8000 and the day 2026-12-21, and its month, are replaced by the real ones. Any answer above 399 fails curl.
"""

import asyncio
import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.bad_line import BadLine
from tests.docs.examples import Example, Step, examples, read

NODE = Path(__file__).parent / "node"
PROGRAMS = ("curl", "jq", "hledger", "node", "npx")
OVER_A_BAD_LINE = [f"docs/front-end/README.md:{session}" for session in ("curl", "python", "typescript")]

PREAMBLE = """\
set -euo pipefail
lp() { cat; }
command -v uuidgen >/dev/null || uuidgen() { od -An -N16 -tx1 /dev/urandom | tr -d ' '; }
"""


def missing(why):
    (pytest.fail if os.environ.get("BRYONY_REQUIRE_TOOLS") else pytest.skip)(why)


@pytest.fixture(scope="session")
def node_modules():
    wanted, installed = (NODE / "package.json").read_text(), NODE / "node_modules" / ".wanted"
    if not installed.exists() or installed.read_text() != wanted:
        install = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0"]
        try:
            subprocess.run(install, cwd=NODE, check=True, capture_output=True, timeout=120)
        except (OSError, subprocess.SubprocessError):
            missing("the TypeScript examples need packages that `npm install` could not fetch in tests/docs/node")
        installed.write_text(wanted)
    return installed.parent


async def run(example, floor, url, folder):
    """Fails unless every step succeeds and prints what the page says."""
    day = (await floor.owner.get("/settings"))["day"]
    for name, text in example.files.items():
        (folder / name).write_text(text)
    (folder / "DIR").symlink_to(floor.folder)
    (folder / ".curlrc").write_text("fail-with-body\n")
    script = PREAMBLE + "".join(f"exec >.step{n}\n{step.script}" for n, step in enumerate(example.steps))
    script = re.sub(r"2026-12(?!-)", day[:7], script)
    env = {name: value for name, value in os.environ.items() if not name.startswith("BRYONY_")} | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HOUSE": f"{url}/v1/houses/main",
        "TOKEN": floor.owner.token,
        "AUDITOR": floor.auditor.token,
        "BRYONY_DATABASE_URL": floor.database.service,
        "CURL_HOME": str(folder),
        "NO_COLOR": "1",
        "no_proxy": "127.0.0.1",
    }
    with (folder / ".errors").open("w") as errors:
        process = await asyncio.create_subprocess_exec(
            *("bash", "-c", script.replace("http://127.0.0.1:8000", url).replace("2026-12-21", day)),
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
    try:
        await asyncio.wait_for(process.wait(), 240)
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    printed = [path.read_text() for n in range(len(example.steps)) if (path := folder / f".step{n}").exists()]
    last = example.steps[len(printed) - 1].script
    assert process.returncode == 0, f"{last}\n{printed[-1:]}\n{(folder / '.errors').read_text()}"
    for step, text in zip(example.steps, printed, strict=True):
        assert step.output is None or step.printed(text), f"{step.script}\nprinted:\n{text}\nnot:\n{step.output}"


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.name)
async def test_the_example_works(example, floor, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("example")
    for program in PROGRAMS:
        if re.search(rf"\b{program} ", example.script) and not shutil.which(program):
            missing(f"the examples of {example.name} need {program}")
    if "npx " in example.script:
        (folder / "node_modules").symlink_to(request.getfixturevalue("node_modules"))
    if example.name not in OVER_A_BAD_LINE:
        await run(example, floor, floor.url, folder)
        return
    async with BadLine(floor.url) as line:
        await run(example, floor, line.url, folder)
    assert not line.faults_left
    assert len(await floor.events(type="roulette.bet_placed")) == 1


def test_a_page_is_read_as_its_marks_say():
    page = "```sh run\na\n```\n```sh\nb\n```\n```console run=x\n$ c \\\n  d\ne\n```\n```text output\nf\n```\n"
    page += "<!--\n```sh run=y\ng\n```\n-->\n```python file=h.py\ni\n```\n"
    assert read("page", page) == [
        Example("page:x", [Step(None, "a\n"), Step("x", "c \\\n  d\n", "f\n")], {"h.py": "i\n"}),
        Example("page:y", [Step(None, "a\n"), Step("y", "g\n")], {"h.py": "i\n"}),
    ]


async def test_an_example_that_is_refused_or_prints_something_else_fails(floor, tmp_path_factory):
    for step in (Step(None, "curl -s $HOUSE/me | cat\ntrue\n"), Step(None, "echo net 100\n", "net 10\n")):
        with pytest.raises(AssertionError):
            await run(Example("page", [step], {}), floor, floor.url, tmp_path_factory.mktemp("example"))
