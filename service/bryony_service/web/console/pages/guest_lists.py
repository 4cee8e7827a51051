"""Importing a list of guests, after a look at how it was read."""

from hashlib import sha256

from litestar import get, post

from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.guest_lists.reading import MAX_FILE_BYTES
from bryony_service.usecases import guests
from bryony_service.web.api.reading import MAX_BODY
from bryony_service.web.console.guards import staff
from bryony_service.web.console.rendering import counted
from bryony_service.web.console.visit import Form, Reply, Visiting

ROWS_PREVIEWED = 200


@get("/import", guards=staff(guests.import_players))
async def import_form(visit: Visiting) -> Reply:
    return visit.render("import.html")


@post("/import", guards=staff(guests.import_players), request_max_body_size=MAX_FILE_BYTES + MAX_BODY)
async def import_list(visit: Visiting, form: Form) -> Reply:
    file, reading = form.files.get("list"), form.given("encoding", "decimal")
    if not file:
        raise INVALID_REQUEST("Choose a CSV file that has guests in it.")
    # What is imported is what was previewed: another file, or another way to read it, is previewed afresh.
    digest = sha256(repr(reading).encode() + file).hexdigest()
    asked = form.into(guests.ImportQuery, dry_run=form.text("previewed") != digest, **reading)
    done = await guests.import_players(visit.call, asked, file)
    read = done.value
    if asked.dry_run:
        return visit.render("import_preview.html", preview=read, digest=digest, shown=ROWS_PREVIEWED)
    said = f"Registered {counted(read.registered, 'guest')}, who bought in for {visit.money.write(read.bought_in)}."
    return visit.done(done, "/console/cage", said)
