"""Notices and webhooks."""

from litestar import delete, get, post

from bryony_service.usecases import notices
from bryony_service.web.api.handlers import as_json, house_router

router = house_router(
    get("/notices", usecase=notices.list_notices)(as_json),
    post("/webhooks", usecase=notices.add_webhook)(as_json),
    get("/webhooks", usecase=notices.list_webhooks)(as_json),
    post("/webhooks/{webhook:str}/retry", usecase=notices.retry_webhook, status_code=200)(as_json),
    delete("/webhooks/{webhook:str}", usecase=notices.remove_webhook, status_code=200)(as_json),
)
