"""Importing a list of guests, after a look at how it was read."""

from hashlib import sha256

from bryony_domain.house.roles import CASHIERS
from bryony_service.guest_lists.reading import MAX_FILE_BYTES
from bryony_service.web.api.reading import MAX_BODY
from bryony_service.web.console.forms import mistake
from bryony_service.web.console.rendering import coins, counted
from bryony_service.web.console.routing import page
from bryony_service.web.console.visit import Reply, Visit

ROWS_PREVIEWED = 200


@page("GET", "/import", by=CASHIERS)
async def import_form(visit: Visit) -> Reply:
    return visit.render("import.html")


@page("POST", "/import", by=CASHIERS, max_body=MAX_FILE_BYTES + MAX_BODY)
async def import_list(visit: Visit) -> Reply:
    file, reading = visit.form.files.get("list"), visit.form.given("encoding", "decimal")
    if not file:
        raise mistake("Choose a CSV file that has guests in it.")
    # What is imported is what was previewed: another file, or another way to read it, is previewed afresh.
    digest = sha256(repr(reading).encode() + file).hexdigest()
    if visit.form.text("previewed") != digest:
        preview = await visit.post("/imports/players", file, dry_run="true", **reading)
        return visit.render("import_preview.html", preview=preview, digest=digest, shown=ROWS_PREVIEWED)
    done = await visit.post("/imports/players", file, **reading)
    said = f"Registered {counted(done['registered'], 'guest')}, who bought in for {coins(done['bought_in'])}."
    return visit.done("/console/cage", said)
