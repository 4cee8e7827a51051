"""The house's own signatures on what it did wrong, kept as files that `bryony verify` confirms."""

import shlex
from pathlib import Path

import msgspec

from bryony_domain.audit.log_reader import LogReader
from bryony_domain.audit.merkle import TreeHead
from bryony_service.audit.files import AuditFile, Heading
from bryony_service.base.atomic_files import ORDINARY, drafting
from bryony_service.base.signed_notes import MalformedNote, NotSigned, VerifierKey
from bryony_service.witness.client import HouseClient, Trouble, reading
from bryony_service.witness.store import Store

FOLDER = "evidence"
OUR_LOG, OUR_NOTE = "witness.jsonl", "witness.checkpoint"
THEIR_LOG, THEIR_NOTE = "house.jsonl", "house.checkpoint"
HOUSE_KEY = "house.key"


class Evidence:
    """Each public method writes the files, and gives the command that confirms them."""

    def __init__(self, store: Store, house: VerifierKey) -> None:
        self._store = store
        self._house = house
        self._folder = store.folder / FOLDER

    def of_broken_rule(self, note: str) -> str:
        """The store must hold the lines that the note signs."""
        self._copy_log(note)
        return self._command(OUR_LOG)

    def of_rewritten_past(self, ours: str, theirs: str) -> str:
        """`theirs` is no longer than the witness's copy, and disagrees with it."""
        self._copy_log(ours)
        self._write(THEIR_NOTE, theirs)
        return self._command(OUR_LOG, THEIR_NOTE)

    def of_longer_fork(self, ours: str, theirs: str, client: HouseClient) -> str | None:
        """The lines that came with `theirs` did not lead to it. Only the house's whole log tells a fork from damage."""
        self.fetch_export(client)
        for name, note in ((OUR_NOTE, ours), (THEIR_NOTE, theirs)):
            if self._export_contradicts(self._house.checkpoint(note).head):
                self._copy_log(ours)
                self._write(name, note)
                return self._command(THEIR_LOG, name)
        (self._folder / THEIR_LOG).unlink()
        return None

    def fetch_export(self, client: HouseClient) -> None:
        with drafting(self._path(THEIR_LOG), ORDINARY) as file:
            client.export(file)

    def _export_contradicts(self, head: TreeHead) -> bool:
        with (self._folder / THEIR_LOG).open("rb") as source, reading("its export"):
            file = AuditFile(source)
            try:
                reader = LogReader(file.lines(), self._house.checkpoint(file.heading.checkpoint).head, head)
            except (MalformedNote, NotSigned) as error:
                raise Trouble(f"The checkpoint of the house's export is worthless: {error}.") from None
            for _ in reader.rest():
                pass
            finding = reader.against_earlier_checkpoint()
            return reader.against_checkpoint() is None and finding is not None and finding.code == "fork"

    def _copy_log(self, note: str) -> None:
        with drafting(self._path(OUR_LOG), ORDINARY) as file:
            file.write(msgspec.json.encode(Heading(note)) + b"\n")
            file.writelines(line + b"\n" for line in self._store.lines(0, self._house.checkpoint(note).head.size))

    def _write(self, name: str, text: str) -> None:
        with drafting(self._path(name), ORDINARY) as file:
            file.write(text.encode())

    def _path(self, name: str) -> Path:
        self._folder.mkdir(exist_ok=True)
        return self._folder / name

    def _command(self, log: str, since: str | None = None) -> str:
        self._write(HOUSE_KEY, self._house.text + "\n")
        words = ["bryony", "verify", self._folder / log, "--key", self._folder / HOUSE_KEY]
        return shlex.join(map(str, [*words, *(("--since", self._folder / since) if since else ())]))
