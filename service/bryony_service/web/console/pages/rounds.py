"""One round: its results, its steps and draws, and voiding or correcting it."""

from litestar import get, post
from litestar.params import FromPath

from bryony_service.usecases import corrections, play, rounds, tables
from bryony_service.web.console.amounts import whole_number
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.approvals import requests_about
from bryony_service.web.console.rendering import as_json
from bryony_service.web.console.visit import Form, Reply, Visiting

EVENTS_LISTED = 300


@get("/rounds/{round:str}", guards=staff(rounds.get_round))
async def round_page(visit: Visiting, round: FromPath[str]) -> Reply:
    record = await rounds.get_round(visit.call, round)
    await visit.learn_names(record)
    view = None if record.seed else await tables.get_table(visit.call, record.table, tables.As())
    requests = await requests_about(visit, record.table)
    return visit.render(
        "round.html",
        round=record,
        prisoners=[stake for stake in view.stakes if stake.prisoner] if view else [],
        requests=[request for request in requests if request.approval.round == round],
        events=as_json(record.events[:EVENTS_LISTED]),
        draws=await rounds.recompute_draws(visit.call, round) if record.seed else None,
    )


@post("/rounds/{round:str}/void", guards=staff(play.void_round))
async def void(visit: Visiting, form: Form, round: FromPath[str]) -> Reply:
    done = await play.void_round(visit.call, round, form.into(play.VoidRequest, "reason"))
    results = (await rounds.get_round(visit.call, round)).results
    held = sum(item.stake for result in results for item in result.items if item.imprisoned)
    but = f", but for {visit.money.write(held)} in prison, which stays on the table" if held else ""
    return visit.done(done, f"/console/rounds/{round}", f"The round is void, and its stakes are returned{but}.")


@post("/rounds/{round:str}/release", guards=staff(rounds.release_prisoners))
async def release(visit: Visiting, form: Form, round: FromPath[str]) -> Reply:
    done = await rounds.release_prisoners(visit.call, round, form.into(rounds.Release, "reason"))
    table = (await rounds.get_round(visit.call, round)).table
    return visit.done(done, f"/console/tables/{table}", "The prisoners are released, and their stakes have gone home.")


@post("/rounds/{round:str}/corrections", guards=staff(corrections.correct_throw))
async def correct(visit: Visiting, form: Form, round: FromPath[str]) -> Reply:
    typed = form.required("faces", "The true throw").replace(",", " ").split()
    asked = form.into(
        corrections.CorrectionRequest, "reason", faces=[whole_number(face, "Each face") for face in typed]
    )
    done = await corrections.correct_throw(visit.call, round, asked)
    changes = [] if done.waiting else [change for change in done.value.differences if change.amount]
    names = await visit.learn_names(changes)
    said = ", ".join(f"{names[change.player]} {visit.money.write(change.amount, signed=True)}" for change in changes)
    return visit.done(done, f"/console/rounds/{round}", f"The throw is corrected: {said or 'no result changes'}.")
