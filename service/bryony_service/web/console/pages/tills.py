"""Tills: a cashier's shift from the float to the signed sheet, and the chips and sundries that cross the counter."""

from litestar import get, post
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

from bryony_domain.core.books import HOUSE
from bryony_domain.house.cage import ChipsRedeemed, SundryPaid
from bryony_service.usecases import cage, tills, transactions
from bryony_service.web.console.denominations import denominations, read_count
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.approvals import refuse_if_waiting, requests_about
from bryony_service.web.console.visit import Form, Reply, Visiting

HERE = "/console/tills"
CLOSED_LISTED = 30
PAYMENTS_LISTED = 200

_CHIPS = {"sales": (cage.sell_chips, "Sold chips for"), "redemptions": (cage.redeem_chips, "Redeemed chips for")}
_WITH_THE_SAFE = {
    "top-ups": (tills.top_up_till, "Took {} from the safe."),
    "skims": (tills.skim_till, "Sent {} to the safe."),
}


@get("/tills", guards=staff(tills.list_tills))
async def the_tills(visit: Visiting) -> Reply:
    asked = visit.query.into(tills.TillQuery, "after", status="closed", limit=CLOSED_LISTED + 1)
    closed = (await tills.list_tills(visit.call, asked)).tills
    in_use, requests = await visit.every(tills.list_tills, tills.TillQuery()), await requests_about(visit, HOUSE)
    at_the_counter = [
        each for each in requests if each.approval.type in (ChipsRedeemed.event_type, SundryPaid.event_type)
    ]
    return visit.render("tills.html", open=in_use, closed=closed, shown=CLOSED_LISTED, requests=at_the_counter)


@post("/tills", guards=staff(tills.open_till))
async def open_till(visit: Visiting, form: Form) -> Reply:
    asked = form.into(tills.TillRequest, "name", float=form.amount("float", "The float"))
    done = await tills.open_till(visit.call, asked)
    return visit.done(done, HERE, f"Your till is open, with a float of {visit.money.write(asked.cash)}.")


@post("/chips/{kind:str}", guards=staff(cage.sell_chips))
async def move_chips(visit: Visiting, form: Form, kind: FromPath[str]) -> Reply:
    if kind not in _CHIPS:
        raise NotFoundException
    (move, did), asked = _CHIPS[kind], form.into(cage.ChipPayment, "tender", "slip", "player", amount=form.amount())
    back = f"/console/guests/{asked.player}" if asked.player else HERE
    if move is cage.redeem_chips:
        await refuse_if_waiting(visit, asked.player or HOUSE, ChipsRedeemed.event_type, asked.amount)
    return visit.done(await move(visit.call, asked), back, f"{did} {visit.money.write(asked.amount)}.")


@post("/sundries", guards=staff(cage.post_sundry))
async def post_sundry(visit: Visiting, form: Form) -> Reply:
    asked = form.into(cage.Sundry, "category", "direction", "tender", "slip", "note", amount=form.amount())
    if asked.direction == "out":
        await refuse_if_waiting(visit, HOUSE, SundryPaid.event_type, asked.amount)
    said = f"{'Took' if asked.direction == 'in' else 'Paid'} {visit.money.write(asked.amount)} as {asked.category}."
    return visit.done(await cage.post_sundry(visit.call, asked), HERE, said)


@get("/tills/{till:str}", guards=staff(tills.get_till))
async def till_page(visit: Visiting, till: FromPath[str]) -> Reply:
    found, payments = await tills.get_till(visit.call, till), []
    if visit.may(transactions.list_cage_transactions) and found.expected is not None:
        asked = transactions.CageQuery(till=till, order="newest", limit=PAYMENTS_LISTED)
        payments = (await transactions.list_cage_transactions(visit.call, asked)).transactions
    await visit.learn_names(found, payments)
    return visit.render(
        "till.html",
        till=found,
        payments=payments,
        requests=await requests_about(visit, till),
        denominations=denominations(visit.money),
    )


@post("/tills/{till:str}/cash/{kind:str}", guards=staff(tills.top_up_till))
async def move_cash(visit: Visiting, form: Form, till: FromPath[str], kind: FromPath[str]) -> Reply:
    if kind not in _WITH_THE_SAFE:
        raise NotFoundException
    (move, said), asked = _WITH_THE_SAFE[kind], form.into(cage.Noted, amount=form.amount())
    done = await move(visit.call, till, asked)
    return visit.done(done, f"{HERE}/{till}", said.format(visit.money.write(asked.amount)))


@post("/tills/{till:str}/counts", guards=staff(tills.close_till))
async def count_till(visit: Visiting, form: Form, till: FromPath[str]) -> Reply:
    counted, note = read_count(form)
    asked, back = form.into(tills.CashFound, counted=counted, note=note), f"{HERE}/{till}"
    if form.text("then") != "close":
        done = await tills.count_till(visit.call, till, asked)
        return visit.done(done, back, f"Your count of {visit.money.write(counted)} is recorded. The till stays open.")
    return visit.done(
        await tills.close_till(visit.call, till, asked), back, "The till is closed. Print its sheet, and sign it."
    )


@post("/tills/{till:str}/recounts", guards=staff(tills.recount_till))
async def recount_till(visit: Visiting, form: Form, till: FromPath[str]) -> Reply:
    asked = form.into(tills.Recount, "reason", counted=form.amount("counted", "The true count"))
    done = await tills.recount_till(visit.call, till, asked)
    return visit.done(done, f"{HERE}/{till}", "The close is corrected. Both counts stay on the sheet.")
