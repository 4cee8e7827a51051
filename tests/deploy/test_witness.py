"""The files of deploy/witness, each before its validator, and what they would run."""

import json
import os
import shutil
import sys

from bryony_service.cli.commands import witness
from tests.deploy.files import DEPLOY, instructions, run, validator

FOLDER = DEPLOY / "witness"
FLAGS = {flag.envvar: flag for flag in witness.command.params}
REQUIRED = {variable for variable, flag in FLAGS.items() if flag.required}


def test_systemd_accepts_the_unit_and_rates_its_exposure_at_most_2_of_10(tmp_path):
    analyze, unit = validator("systemd-analyze"), tmp_path / "bryony-witness.service"
    text = (FOLDER / unit.name).read_text()
    unit.write_text(text.replace("/opt/bryony/bin/bryony", shutil.which(sys.executable)))
    assert unit.name not in run(analyze, "verify", unit)
    run(analyze, "security", "--offline=true", "--threshold=20", "--no-pager", unit)
    assert [variable for variable in REQUIRED if variable not in text and FLAGS[variable].opts[0] not in text] == []


def test_compose_gives_the_witness_all_that_it_needs_and_opens_only_loopback():
    command = validator("docker-compose"), "--env-file", os.devnull, "--profile", "key", "config", "--format", "json"
    services = json.loads(run(*command, cwd=FOLDER, env={"HOUSE_URL": "url", "HOUSE_KEY": "key"}))["services"]
    image = dict(line.split("=", 1) for line in instructions("ENV"))
    service = services["witness"]
    assert REQUIRED <= image.keys() | service["environment"].keys() <= {*FLAGS, "PATH"}
    assert [(port["host_ip"], str(port["target"])) for port in service["ports"]] == [
        ("127.0.0.1", image["BRYONY_PORT"])
    ]
    assert [volume["target"] for volume in service["volumes"]] == [image["BRYONY_DATA"]]
    assert services["key"]["volumes"] == service["volumes"]


def test_the_alerts_are_valid():
    run(validator("promtool"), "check", "rules", FOLDER / "alerts.yml")
