"""A guest's record: correcting and erasing it, and the register of the barred and the excluded."""

from litestar import get, post
from litestar.params import FromPath

from bryony_service.usecases import guest_records, players
from bryony_service.web.console.guards import staff
from bryony_service.web.console.visit import PAGE_SIZE, Form, Reply, Visiting


@get("/register", guards=staff(players.get_player))
async def the_register(visit: Visiting) -> Reply:
    listed = {
        status: await visit.every(players.list_players, visit.query.into(players.PlayerQuery, status=status))
        for status in ("barred", "excluded")
    }
    return visit.render("register.html", listed=listed, per_file=PAGE_SIZE)


@post("/guests/{player:str}/record", guards=staff(guest_records.amend_player))
async def amend(visit: Visiting, form: Form, player: FromPath[str]) -> Reply:
    changed = {name: form.text(name) for name in ("name", "ref", "born") if form.changed(name)}
    if not changed:
        return visit.unchanged(f"/console/guests/{player}")
    done = await guest_records.amend_player(visit.call, player, form.into(guest_records.Amendment, **changed))
    return visit.done(done, f"/console/guests/{player}", "The record is changed.")


@post("/guests/{player:str}/erasure", guards=staff(guest_records.erase_player))
async def erase(visit: Visiting, form: Form, player: FromPath[str]) -> Reply:
    done = await guest_records.erase_player(visit.call, player)
    return visit.done(done, f"/console/guests/{player}", "The guest is erased, and signed out everywhere.")


@post("/guests/{player:str}/mentions", guards=staff(guest_records.settle_mention))
async def settle_mention(visit: Visiting, form: Form, player: FromPath[str]) -> Reply:
    asked = form.into(guest_records.MentionRequest, "strike")
    done = await guest_records.settle_mention(visit.call, player, form.id("note", "The note"), asked)
    said = "The name is struck from that note." if asked.strike else "That note stays as it is."
    return visit.done(done, f"/console/guests/{player}", said)
