"""A guest's history: how each of their rounds ended, at every table."""

from litestar import get

from bryony_domain.audit.corrections import RoundCorrection
from bryony_domain.audit.statements import Movement
from bryony_service.usecases import rounds, statements
from bryony_service.web.console.guards import GUEST
from bryony_service.web.console.visit import PAGE_SIZE, Reply, Visit, Visiting

RESULTS_SHOWN = 50
_ENDINGS = ("round.settled", "round.voided", "round.resettled")


@get("/play/results", guards=GUEST)
async def own_results(visit: Visiting) -> Reply:
    player = visit.call.actor.player
    assert player
    query = visit.query.into(statements.StatementQuery, "to", latest=True, limit=PAGE_SIZE)
    movements = (await statements.get_statement(visit.call, player, query)).movements[::-1]
    ended = [movement for movement in movements if movement.type in _ENDINGS]
    shown = ended[:RESULTS_SHOWN]
    # A page ends between two moments, since the next is asked for by its time.
    shown += [movement for movement in ended[RESULTS_SHOWN:] if movement.at == shown[-1].at]
    earlier = shown[-1].at if len(shown) < len(ended) else movements[-1].at if len(movements) == PAGE_SIZE else None
    corrections = {
        movement.position: await _correction(visit, movement)
        for movement in shown
        if movement.type == "round.resettled"
    }
    await visit.learn_names([movement.table for movement in shown])
    return visit.render("parlour/results.html", results=shown, corrections=corrections, earlier=earlier)


async def _correction(visit: Visit, movement: Movement) -> RoundCorrection:
    assert movement.round
    corrections = (await rounds.get_round(visit.call, movement.round)).corrections
    return [each for each in corrections if each.position <= movement.position][-1]
