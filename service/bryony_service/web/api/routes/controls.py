"""The switches that hold for a whole house."""

from litestar import get, patch, post

from bryony_service.usecases import controls
from bryony_service.web.api.handlers import as_json, house_router

router = house_router(
    get("/controls", usecase=controls.get_controls)(as_json),
    patch("/controls", usecase=controls.set_threshold)(as_json),
    post("/clocks/stop", usecase=controls.stop_clocks, status_code=200)(as_json),
    post("/clocks/start", usecase=controls.start_clocks, status_code=200)(as_json),
    post("/games/{game:str}/switch-off", usecase=controls.switch_game_off, status_code=200)(as_json),
    post("/games/{game:str}/switch-on", usecase=controls.switch_game_on, status_code=200)(as_json),
)
