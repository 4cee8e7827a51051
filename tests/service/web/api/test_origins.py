import httpx
import pytest
from click.testing import CliRunner

from bryony_service.cli.commands import serve
from bryony_service.web import server
from tests.floor import NO_TLS

OURS, THEIRS = "https://play.example", "https://play.example.net"
FAST = "/v1/houses/main/tables/tbl_none"


async def test_only_listed_origins_are_let_in_and_only_to_the_api(floor):
    with server.listen("127.0.0.1", 0) as listener:
        http = httpx.AsyncClient(base_url=server.url_of(listener), verify=NO_TLS, trust_env=False, timeout=60)
        async with server.serving(floor.node, listener, [OURS]), http:
            asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "idempotency-key"}
            preflight = await http.options("/v1/houses/main/players", headers={"Origin": OURS, **asking})
            assert (preflight.status_code, preflight.headers["access-control-allow-origin"]) == (204, OURS)
            assert "idempotency-key" in preflight.headers["access-control-allow-headers"]
            assert "access-control-allow-credentials" not in preflight.headers

            for path, status in (("/v1/games", 200), ("/v1/houses/main/me", 401), ("/v1/nothing", 404), (FAST, 401)):
                answer = await http.get(path, headers={"Origin": OURS})
                assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (status, OURS)
                assert "retry-after" in answer.headers["access-control-expose-headers"]

            for origin, path in (
                (THEIRS, "/v1/games"),
                ("null", "/v1/games"),
                (THEIRS, FAST),
                (OURS, "/metrics"),
                (OURS, "/console/api/staff/me"),
            ):
                for method in ("GET", "OPTIONS"):
                    answer = await http.request(method, path, headers={"Origin": origin, **asking})
                    assert "access-control-allow-origin" not in answer.headers
    assert "access-control-allow-origin" not in (await floor.http.get("/key", headers={"Origin": OURS})).headers


def test_origins_come_from_flags_or_the_environment_and_are_written_as_browsers_write_them(monkeypatch):
    def read(*arguments):
        return serve.command.make_context("serve", list(arguments)).params["origins"]

    assert read() == []
    assert read("--cors-origin", "HTTPS://Play.Example:443/", "--cors-origin", "http://[::1]:81") == [
        OURS,
        "http://[::1]:81",
    ]
    monkeypatch.setenv("BRYONY_CORS_ORIGIN", f"{OURS},{THEIRS}, capacitor://localhost")
    assert read() == [OURS, THEIRS, "capacitor://localhost"]


@pytest.mark.parametrize("origin", ["*", "null", "play.example", "https://*.example", f"{OURS}/app", f"{OURS}:99999"])
def test_what_is_not_an_origin_is_refused_at_the_start(origin, tmp_path):
    result = CliRunner().invoke(serve.command, ["--data", tmp_path, "--port", "0", "--cors-origin", origin])
    assert (result.exit_code, "--cors-origin" in result.output) == (2, True)
