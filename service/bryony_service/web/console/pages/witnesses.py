"""Witnesses: appointing and dismissing them, how far each has signed, and which tables draw with one."""

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.core.times import later
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.timers import WITNESS_SECONDS
from bryony_service.base import clock
from bryony_service.usecases import audit, pit, tables, trails, witnesses
from bryony_service.web.console.amounts import whole_number
from bryony_service.web.console.guards import staff
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

HERE = "/console/witnesses"
SILENT_AFTER_SECONDS = 180
"""A witness that is up signs at least once a minute."""


@get("/witnesses", guards=staff(trails.list_events))
async def the_witnesses(visit: Visiting) -> Reply:
    listed, every = (
        await witnesses.list_witnesses(visit.call),
        await visit.every(tables.list_tables, tables.TableQuery()),
    )
    return visit.render(
        "witnesses.html",
        witnesses=listed.witnesses,
        size=listed.position,
        silent_before=later(clock.now(), -SILENT_AFTER_SECONDS),
        tables=[table for table in every if table.chance == "seeded" and (table.round or table.witness)],
        usual_seconds=WITNESS_SECONDS,
    )


@post("/witnesses", guards=staff(witnesses.appoint_witness))
async def appoint(visit: Visiting, form: Form) -> Reply:
    asked = form.into(witnesses.WitnessRequest, "name", key=form.required("witness_key", "The key"))
    return await _show_token(visit, (await witnesses.appoint_witness(visit.call, asked)).value)


@post("/witnesses/{witness:str}/token", guards=staff(witnesses.replace_witness_token))
async def replace_token(visit: Visiting, form: Form, witness: FromPath[str]) -> Reply:
    return await _show_token(visit, (await witnesses.replace_witness_token(visit.call, witness)).value)


async def _show_token(visit: Visit, issued: witnesses.WitnessToken) -> Reply:
    if issued.token is None:
        raise Refusal(
            "shown_once", "This token was issued before, and is shown only once. If nobody saw it, issue a new one."
        )
    (name,) = (it.name for it in (await witnesses.list_witnesses(visit.call)).witnesses if it.id == issued.id)
    return visit.show_once(
        "witness_token.html", token=issued.token, name=name, house_key=await audit.get_key(visit.call)
    )


@post("/witnesses/{witness:str}/dismiss", guards=staff(witnesses.dismiss_witness))
async def dismiss(visit: Visiting, form: Form, witness: FromPath[str]) -> Reply:
    done = await witnesses.dismiss_witness(visit.call, witness)
    return visit.done(done, HERE, "The witness is dismissed, and its token is revoked.")


@post("/tables/{table:str}/witness", guards=staff(pit.change_table))
async def choose_witness(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    change: dict[str, object] = {"witness": form.text("witness")} if form.changed("witness") else {}
    if form.changed("seconds"):
        change["options"] = {"witness_seconds": whole_number(form.required("seconds", "The wait"), "The wait")}
    if not change:
        return visit.unchanged(HERE)
    done = await pit.change_table(visit.call, table, form.into(pit.TableChange, **change))
    return visit.done(done, HERE, "The change holds from the next round that anyone enters.")
