"""Members of staff."""

from litestar import delete, get, patch, post

from bryony_service.usecases import staff
from bryony_service.web.api.handlers import as_json, house_router

router = house_router(
    post("/staff", usecase=staff.invite_staff)(as_json),
    get("/staff", usecase=staff.list_staff)(as_json),
    patch("/staff/{staff:str}", usecase=staff.change_role)(as_json),
    delete("/staff/{staff:str}", usecase=staff.dismiss_staff, status_code=200)(as_json),
    post("/staff/{staff:str}/password-resets", usecase=staff.reset_password)(as_json),
)
