"""The cage, reversals, and the requests that wait for approval."""

from litestar import get, post

from bryony_service.usecases import (
    approvals,
    cage,
    corrections,
)
from bryony_service.web.api.handlers import as_json, house_router

router = house_router(
    post("/vault/deposits", usecase=cage.deposit)(as_json),
    post("/vault/withdrawals", usecase=cage.withdraw_from_vault, may_wait=True)(as_json),
    post("/players/{player:str}/buy-ins", usecase=cage.buy_in)(as_json),
    post("/players/{player:str}/cash-outs", usecase=cage.cash_out, may_wait=True)(as_json),
    post("/players/{player:str}/gifts", usecase=cage.give_gift, may_wait=True)(as_json),
    post("/chips/sales", usecase=cage.sell_chips)(as_json),
    post("/chips/redemptions", usecase=cage.redeem_chips, may_wait=True)(as_json),
    post("/sundries", usecase=cage.post_sundry, may_wait=True)(as_json),
    post("/tables/{table:str}/fills", usecase=cage.fill_bank)(as_json),
    post("/tables/{table:str}/credits", usecase=cage.credit_vault, may_wait=True)(as_json),
    post("/rounds/{round:str}/corrections", usecase=corrections.correct_throw, may_wait=True)(as_json),
    post("/reversals", usecase=corrections.reverse_transaction, may_wait=True)(as_json),
    get("/approvals", usecase=approvals.list_approvals)(as_json),
    post("/approvals/{approval:str}/grant", usecase=approvals.grant_approval, status_code=200)(as_json),
    post("/approvals/{approval:str}/decline", usecase=approvals.decline_approval, status_code=200)(as_json),
)
