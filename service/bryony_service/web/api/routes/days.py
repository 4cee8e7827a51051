"""Gaming days."""

from litestar import Response, get, patch, post
from litestar.params import FromPath

from bryony_domain.house.currency import currency
from bryony_service.node.house import Done
from bryony_service.reports import closes
from bryony_service.usecases import days
from bryony_service.usecases.call import Call
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.replies import CSV, TEXT, document, download, json_response


@get("/days/{day:str}", usecase=days.get_day, media_types=[CSV, TEXT])
async def get_day(call: Given[Call], day: FromPath[str], params: Given[days.DayQuery]) -> Response[bytes]:
    signed = await days.get_day(call, day, params)
    if params.format == "text":
        time_zone, money = await call.read(lambda books: (books.house.time_zone, currency(books)))
        return document(TEXT, closes.as_sheet(signed, time_zone, money))
    if params.format == "csv":
        return document(CSV, closes.as_csv([signed]), download(call, signed.day, signed.position, "csv"))
    return json_response(signed)


@get("/days", usecase=days.list_days, media_types=[CSV])
async def list_days(call: Given[Call], params: Given[days.DayPage]) -> Response[bytes]:
    size, listed = await call.log_size(), await days.list_days(call, params)
    if params.format == "csv":
        return document(CSV, closes.as_csv(listed.days), download(call, "days", size, "csv"))
    return json_response(listed)


router = house_router(
    get("/settings", usecase=days.get_settings)(as_json),
    patch("/settings", usecase=days.change_settings)(as_json),
    post("/days/{day:str}/close", usecase=days.close_day, status_code=200)(as_json),
    post("/days/{day:str}/counts", usecase=days.count_cash, may_wait=True, or_answers=Done)(as_json),
    get_day,
    list_days,
)
