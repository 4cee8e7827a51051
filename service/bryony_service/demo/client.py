"""A small client of the HTTP API, as any front end would have."""

import asyncio
import uuid
from typing import Any

import httpx

ATTEMPTS = 20


class ApiError(Exception):
    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(f"{problem['code']}: {problem['detail']}")
        self.code: str = problem["code"]


class Client:
    def __init__(self, http: httpx.AsyncClient, token: str) -> None:
        self._http = http
        self._authorization = {"Authorization": f"Bearer {token}"}

    async def get(self, path: str, **query: Any) -> Any:
        return await self._send("GET", path, self._authorization, params=query or None)

    async def download(self, path: str) -> bytes:
        return (await self._answer("GET", path, self._authorization)).content

    async def post(self, path: str, **body: Any) -> Any:
        return await self._send("POST", path, self._keyed(), json=body)

    async def patch(self, path: str, **body: Any) -> Any:
        return await self._send("PATCH", path, self._keyed(), json=body)

    async def delete(self, path: str) -> Any:
        return await self._send("DELETE", path, self._keyed())

    async def post_together(self, path: str, bodies: list[dict[str, Any]]) -> None:
        """As an atomic batch. The refusal that undoes it is raised."""
        commands = [{"key": str(uuid.uuid4()), "path": path, "body": body} for body in bodies]
        batch = await self._send("POST", "/batches", self._authorization, json={"commands": commands, "atomic": True})
        for result in batch["results"]:
            if result["status"] >= 400 and result["body"]["code"] != "batch_undone":
                raise ApiError(result["body"])

    async def as_role(self, role: str, name: str, **more: Any) -> "Client":
        return Client(self._http, (await self.post("/tokens", role=role, name=name, **more))["token"])

    def _keyed(self) -> dict[str, str]:
        return self._authorization | {"Idempotency-Key": str(uuid.uuid4())}

    async def _send(self, method: str, path: str, headers: dict[str, str], **content: Any) -> Any:
        return (await self._answer(method, path, headers, **content)).json()

    async def _answer(self, method: str, path: str, headers: dict[str, str], **content: Any) -> httpx.Response:
        for _ in range(ATTEMPTS):
            response = await self._http.request(method, path, headers=headers, **content)
            if "retry-after" not in response.headers:
                break
            await asyncio.sleep(float(response.headers["retry-after"]))
        if response.is_error:
            raise ApiError(response.json())
        return response
