"""Tills, the vault and the safe, and counted tables."""

from litestar import Response, get, post

from bryony_service.usecases import counted, tills, transactions, vault
from bryony_service.usecases.call import Call
from bryony_service.web.api import spreadsheets
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.replies import CSV, document, download, json_response


@get("/cage/transactions", usecase=transactions.list_cage_transactions, media_types=[CSV])
async def list_cage_transactions(call: Given[Call], params: Given[transactions.CageQuery]) -> Response[bytes]:
    size, listed = await call.log_size(), await transactions.list_cage_transactions(call, params)
    if params.format == "csv":
        table = spreadsheets.of_structs(transactions.CageTransaction, listed.transactions)
        return document(CSV, table, download(call, "transactions", size, "csv"))
    return json_response(listed)


router = house_router(
    post("/tills", usecase=tills.open_till)(as_json),
    get("/tills", usecase=tills.list_tills)(as_json),
    get("/tills/{till:str}", usecase=tills.get_till)(as_json),
    post("/tills/{till:str}/top-ups", usecase=tills.top_up_till)(as_json),
    post("/tills/{till:str}/skims", usecase=tills.skim_till)(as_json),
    post("/tills/{till:str}/counts", usecase=tills.count_till)(as_json),
    post("/tills/{till:str}/close", usecase=tills.close_till, status_code=200, may_wait=True)(as_json),
    post("/tills/{till:str}/recounts", usecase=tills.recount_till, may_wait=True)(as_json),
    post("/vault/clearings", usecase=vault.clear_account)(as_json),
    post("/cage/settlements", usecase=vault.settle_tender, may_wait=True)(as_json),
    post("/cage/counts", usecase=vault.count_safe, may_wait=True)(as_json),
    get("/cage/accounts", usecase=vault.list_house_accounts)(as_json),
    list_cage_transactions,
    post("/tables/{table:str}/counts", usecase=counted.count_table, may_wait=True)(as_json),
    post("/tables/{table:str}/ratings", usecase=counted.rate_player)(as_json),
)
