"""The safe: banking the takings, counting the cash, and clearing the house's other accounts."""

from litestar import get, post

from bryony_domain.core.books import HOUSE
from bryony_domain.house.vault import Withdrawn
from bryony_service.usecases import cage, transactions, vault
from bryony_service.usecases.tills import CashFound
from bryony_service.web.console.denominations import denominations, read_count
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.approvals import refuse_if_waiting, requests_about
from bryony_service.web.console.visit import Form, Reply, Visiting

HERE = "/console/safe"
LISTED = 50


@get("/safe", guards=staff(vault.list_house_accounts))
async def the_safe(visit: Visiting) -> Reply:
    accounts = (await vault.list_house_accounts(visit.call)).accounts
    asked = visit.query.into(transactions.CageQuery, "after", "tender", order="newest", limit=LISTED + 1)
    listed = (await transactions.list_cage_transactions(visit.call, asked)).transactions
    await visit.learn_names(accounts, listed)
    return visit.render(
        "safe.html",
        accounts=accounts,
        held={each.account: each.balance for each in accounts},
        payments=listed,
        shown=LISTED,
        requests=await requests_about(visit, HOUSE),
        denominations=denominations(visit.money),
    )


@post("/safe/withdrawals", guards=staff(cage.withdraw_from_vault))
async def withdraw(visit: Visiting, form: Form) -> Reply:
    asked = form.into(cage.Coins, "tender", "note", amount=form.amount())
    await refuse_if_waiting(visit, HOUSE, Withdrawn.event_type, asked.amount)
    done = await cage.withdraw_from_vault(visit.call, asked)
    return visit.done(done, HERE, f"Took {visit.money.write(asked.amount)} out of the vault.")


@post("/safe/counts", guards=staff(vault.count_safe))
async def count_safe(visit: Visiting, form: Form) -> Reply:
    counted, note = read_count(form)
    done = await vault.count_safe(visit.call, form.into(CashFound, counted=counted, note=note))
    said = "The safe is exact."
    if not done.waiting and (difference := done.value.difference):
        way = "over" if difference > 0 else "short"
        said = f"The safe was {visit.money.write(abs(difference))} {way}. The books now agree with your count."
    return visit.done(done, HERE, said)


@post("/safe/clearings", guards=staff(vault.clear_account))
async def clear(visit: Visiting, form: Form) -> Reply:
    kind, _, tender = form.required("account", "The account").partition(":")
    if kind == "tender":
        done = await vault.settle_tender(visit.call, form.into(vault.Settlement, tender=tender, amount=form.amount()))
    else:
        done = await vault.clear_account(visit.call, form.into(vault.Clearing, "account", amount=form.amount()))
    said = "" if done.waiting else f"Done. That account now stands at {visit.money.write(abs(done.value.balance))}."
    return visit.done(done, HERE, said)
