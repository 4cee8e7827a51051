"""Each file of deploy/ before its own validator, and the operator's pages against the code."""

import re
import shutil
import sys

import pytest
from prometheus_client import REGISTRY

from bryony_service.base import metrics
from tests.deploy.files import DEPLOY, DOT_ENV, ROOT, composed, instructions, run, validator

ALERTS = (DEPLOY / "alerts.yml").read_text()
OPERATING = (ROOT / "docs/operator/monitoring.md").read_text()


def test_the_container_file_is_sound_and_does_not_run_as_root():
    run(validator("hadolint"), "--failure-threshold", "style", DEPLOY / "Containerfile")
    assert instructions("USER") == ["10001:10001"]


def test_compose_opens_only_the_proxy_and_keeps_the_owners_password_from_the_service():
    services = composed(**DOT_ENV)
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    assert not services["proxy"]["networks"].keys() & services["postgres"]["networks"].keys()
    assert DOT_ENV["OWNER_PASSWORD"] not in services["bryony"]["environment"].values()
    assert services["bryony"]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"


@pytest.mark.parametrize("missing", DOT_ENV)
def test_compose_has_no_default_for_a_password_or_the_domain(missing):
    with pytest.raises(AssertionError, match=f"{missing} is missing a value"):
        composed(**{name: value for name, value in DOT_ENV.items() if name != missing})


def test_the_proxys_configuration_is_valid(tmp_path):
    command = validator("caddy"), "validate", "--config", DEPLOY / "Caddyfile"
    assert "Valid configuration" in run(*command, env={"DOMAIN": "localhost", "HOME": str(tmp_path)})


def test_systemd_accepts_the_unit_and_rates_its_exposure_at_most_2_of_10(tmp_path):
    analyze, unit = validator("systemd-analyze"), tmp_path / "bryony.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/bryony/bin/bryony", shutil.which(sys.executable)))
    # An unknown setting is only a warning.
    assert unit.name not in run(analyze, "verify", unit)
    run(analyze, "security", "--offline=true", "--threshold=20", "--no-pager", unit)


def test_each_alert_fires_when_it_should_and_not_before():
    cases = ROOT / "tests/deploy/alerts_test.yml"
    run(validator("promtool"), "check", "rules", DEPLOY / "alerts.yml")
    run(validator("promtool"), "test", "rules", cases)
    assert re.findall(r"alert: (\w+)", ALERTS) == re.findall(r"alertname: (\w+)", cases.read_text())


def test_the_alerts_use_only_metrics_that_a_node_gives_and_the_manual_has_them_all():
    metrics.REQUESTS.labels("other", 404)
    given = {sample.name for family in REGISTRY.collect() for sample in family.samples}
    assert set(re.findall(r"\bbryony_\w+", ALERTS)) <= given
    ours = {family.name for family in REGISTRY.collect() if family.name.startswith("bryony_")}
    assert ours == set(re.findall(r"^- `(bryony_\w+?)(?:_total)?`", OPERATING, re.M))
    assert re.findall(r"alert: (\w+)", ALERTS) == re.findall(r"^- `(Bryony\w+)`", OPERATING, re.M)


def test_the_manual_has_every_line_that_is_logged():
    source = "".join(path.read_text() for path in (ROOT / "service").rglob("*.py"))
    logged = set(re.findall(r'log\.(?:info|warning|error)\(\s*"([^";]+)', source))
    assert {line for line in logged if f"`{line}" not in OPERATING} == set(), "add them to docs/operator/monitoring.md"
    assert "serving" in logged and "`request`" in OPERATING
