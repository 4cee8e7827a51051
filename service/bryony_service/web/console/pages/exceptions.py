"""The exceptions report, and marking each as reviewed."""

from datetime import date, timedelta

from litestar import get, post
from litestar.params import FromPath

from bryony_service.usecases import exceptions, lookups
from bryony_service.web.console.guards import staff
from bryony_service.web.console.visit import Form, Reply, Visiting

HERE = "/console/audit/exceptions"
LISTED = 200

HEADINGS = {
    "both_sides": "One person on both sides",
    "biased_throws": "Throws beyond chance",
    "opposed_bets": "Opposed bets",
    "covered_correction": "A correction that the vault covered",
    "house_player_paid": "A house player paid out",
    "split_payments": "Payments in lots",
    "erased_after_payout": "Erased soon after a payout",
    "excess_chips": "More chips redeemed than issued",
    "count_changed": "A count was changed",
    "leavers_code": "A leaver’s code in use",
    "large_gifts": "Large gifts",
    "outside_rollbacks": "Rollbacks at an outside game",
    "stretched_day": "A stretched day",
    "control_loosened": "A control loosened",
    "count_off": "A count was off",
    "late_void": "Voided after betting closed",
    "large_cash": "Large cash",
}


@get("/audit/exceptions", guards=staff(exceptions.get_exceptions))
async def the_exceptions(visit: Visiting) -> Reply:
    """Those that await a review, of any day; or all of one day's; or all of the latest."""
    day, everything = visit.query.text("day"), visit.query.text("all")
    asked = visit.query.into(
        exceptions.ExceptionsQuery, limit=LISTED, unreviewed=not (day or everything), **{"from": day}
    )
    if day:
        end = min(date.fromisoformat(day[:10]), date.max - timedelta(1)) + timedelta(1)
        asked = exceptions.ExceptionsQuery(first_day=day, end_day=str(end), limit=LISTED)
    report = await exceptions.get_exceptions(visit.call, asked)
    await visit.learn_names(report)
    own = await lookups.list_own_tokens(visit.call, {actor for row in report.exceptions for actor in row.actors})
    return visit.render("exceptions.html", own=own, report=report, asked=asked, headings=HEADINGS, listed=LISTED)


@post("/audit/exceptions/{exception:str}", guards=staff(exceptions.review_exception))
async def review(visit: Visiting, form: Form, exception: FromPath[str]) -> Reply:
    done = await exceptions.review_exception(
        visit.call, exception, form.into(exceptions.ReviewRequest, "reason", "through")
    )
    return visit.done(done, HERE, "It is marked as reviewed.")
