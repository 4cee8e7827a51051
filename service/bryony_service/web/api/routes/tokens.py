"""Tokens and sign-in codes."""

from litestar import delete, get, patch, post

from bryony_service.usecases import (
    powers,
    sign_in,
    tokens,
)
from bryony_service.web.api.handlers import as_json, house_router

router = house_router(
    post("/tokens", usecase=tokens.issue_token)(as_json),
    delete("/tokens/{token:str}", usecase=tokens.revoke_token, status_code=200)(as_json),
    patch("/tokens/{token:str}", usecase=powers.set_powers)(as_json),
    get("/tokens", usecase=tokens.list_tokens)(as_json),
    get("/me", usecase=tokens.get_me)(as_json),
    post("/players/{player:str}/sign-in-codes", usecase=sign_in.issue_code)(as_json),
    post("/sign-in-codes", usecase=sign_in.issue_codes)(as_json),
    post("/sign-ins", usecase=sign_in.redeem_code)(as_json),
    post("/sign-outs", usecase=sign_in.sign_out)(as_json),
)
