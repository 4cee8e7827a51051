"""Importing a list of guests, after a look at how it was read, and undoing that."""

import asyncio
from hashlib import sha256

from litestar import get, post
from litestar.params import FromPath
from msgspec.structs import replace

from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import Malformed
from bryony_service.audit.wording import count
from bryony_service.guest_lists.columns import headings_among
from bryony_service.guest_lists.layout import read_table
from bryony_service.guest_lists.reading import MAX_FILE_BYTES
from bryony_service.usecases import guests
from bryony_service.usecases.fields import PageQuery
from bryony_service.web.api.reading import MAX_BODY
from bryony_service.web.console.guards import staff
from bryony_service.web.console.visit import Form, Reply, Visiting

ROWS_PREVIEWED = 200
IMPORTS_LISTED = 20
KEPT_NAMED = 5
COLUMNS = ("name_column", "first_name_column", "last_name_column", "ref_column", "buy_in_column")


@get("/import", guards=staff(guests.import_players))
async def import_form(visit: Visiting) -> Reply:
    earlier = (await guests.list_imports(visit.call, PageQuery(limit=IMPORTS_LISTED))).imports
    await visit.learn_names(earlier)
    return visit.render("import.html", earlier=earlier)


@post("/import", guards=staff(guests.import_players), request_max_body_size=MAX_FILE_BYTES + MAX_BODY)
async def import_list(visit: Visiting, form: Form) -> Reply:
    if not (file := form.files.get("list")):
        raise INVALID_REQUEST("Choose a file that has guests in it.")
    file_digest = sha256(file).hexdigest()
    # What was chosen in the preview of one file says nothing of the next.
    choices = (
        form.given("sheet", "header_row", *COLUMNS, "skip_absent", "again") if form.text("file") == file_digest else {}
    )
    again = choices.pop("again", None)
    asked = form.into(
        guests.ImportQuery, "encoding", "decimal", skip_seen=not again, places=visit.money.decimals, **choices
    )
    # What is imported is what was previewed: another file, or another way to read it, is previewed afresh.
    digest = sha256(f"{asked!r} {file_digest}".encode()).hexdigest()
    shown = {"asked": asked, "file": file_digest, "digest": digest, "shown": ROWS_PREVIEWED}
    try:
        guest_list = await asyncio.to_thread(asked.read, file)
        done = await guests.import_list(
            visit.call, replace(asked, dry_run=form.text("previewed") != digest), guest_list
        )
    except Malformed as doubt:
        headings = headings_among(asked.chosen())
        table = await asyncio.to_thread(read_table, file, asked.encoding, asked.sheet, asked.header_row, headings)
        return visit.render("import_preview.html", doubt=visit.in_words(doubt), table=table, columns={}, **shown)
    if (read := done.value).dry_run:
        table, columns = guest_list.table, guest_list.columns
        return visit.render("import_preview.html", doubt=None, preview=read, table=table, columns=columns, **shown)
    said = f"Registered {count(read.registered, 'guest')}, who bought in for {visit.money.write(read.bought_in)}."
    return visit.done(done, "/console/cage", said)


@post("/import/{id:str}/undo", guards=staff(guests.undo_import))
async def undo_import(visit: Visiting, form: Form, id: FromPath[str]) -> Reply:
    asked = form.into(guests.UndoRequest, reason=form.required("reason", "A reason"))
    done = await guests.undo_import(visit.call, id, asked)
    if done.waiting:
        return visit.done(done, "/console/import", "")
    undone = done.value
    said = f"Removed {count(undone.removed, 'guest')}, and reversed buy-ins of {visit.money.write(undone.taken_back)}."
    if undone.kept:
        names = await visit.learn_names(undone.kept[:KEPT_NAMED])
        who = ", ".join(names[player][:40] for player in undone.kept[:KEPT_NAMED])
        said += (
            f" Kept {count(len(undone.kept), 'guest')} who had moved coin, sat down, or been barred or excluded: {who}"
        )
        said += " and others." if undone.kept[KEPT_NAMED:] else "."
    if undone.waiting:
        said += f" Waiting for approval: {count(len(undone.waiting), 'reversal')}. Undo again after that."
    return visit.done(done, "/console/import", said)
