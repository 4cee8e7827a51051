"""The examples in the manual. Words after a fence's language say what the tests do with its block:

    sh run          Run it in bash, after the page's earlier blocks, against a new house. It must succeed.
    sh run=NAME     The same, as a test of its own that also has the page's plain `run` blocks.
    console run     The same, for its lines that start with `$ `.
    ANY file=PATH   Write it to that file first. This is how a page has Python or TypeScript run.
    text output     The block before it must print these lines, in which `…` stands for anything.

A block inside an HTML comment counts too, for a step that would only distract a reader.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[2]

_FENCE = re.compile(r"^```(\w+) +(run|file|output)(?:=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Step:
    session: str | None
    script: str
    output: str | None = None

    def printed(self, text):
        lines = ".*".join(map(re.escape, self.output.strip().split("…")))
        return re.search(f"{lines}$", text, re.MULTILINE) is not None


@dataclass
class Example:
    name: str
    steps: list[Step]
    files: dict[str, str] = field(repr=False)

    @property
    def script(self):
        return "".join(step.script for step in self.steps)


def read(name, page):
    steps, files = [], {}
    for language, mark, value, text in _FENCE.findall(page):
        if mark == "file":
            files[value] = text
        elif mark == "output":
            steps[-1].output = text
        elif language == "console":
            steps.append(Step(value or None, "".join(re.findall(r"^\$ ((?:.*\\\n)*.*\n)", text, re.MULTILINE))))
        else:
            assert language in ("sh", "bash"), f"{name}: mark {language} with file=, and run it from a shell block"
            steps.append(Step(value or None, text))
    sessions = dict.fromkeys(step.session for step in steps if step.session) or ([None] if steps else [])
    return [
        Example(f"{name}:{each}" if each else name, [step for step in steps if step.session in (None, each)], files)
        for each in sessions
    ]


def pages():
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def examples():
    return [each for page in pages() for each in read(page.relative_to(ROOT).as_posix(), page.read_text())]
