"""What the types of a batch leave unsaid: its bodies are those of other routes, and its keys are its commands'."""

from bryony_service.web.api.batches import COMMANDS, BatchCommand, BatchResult, send_batch
from bryony_service.web.api.openapi import paths
from bryony_service.web.api.openapi.operations import Operation
from bryony_service.web.api.openapi.schemas import Schema, Schemas


def spell_out(schemas: Schemas, operations: list[Operation], described: dict[str, Schema]) -> None:
    commands = [each for each in operations if each.subject in {command.usecase for command in COMMANDS}]
    answers = [schemas.ref(kind) for kind in dict.fromkeys(paths.answers(commands))]
    schemas.of(BatchResult)["properties"]["body"]["anyOf"] = answers
    schemas.of(BatchCommand)["properties"]["body"]["type"] = "object"
    batch = next(described[each.path]["post"] for each in operations if each.subject is send_batch)
    batch["parameters"] = [each for each in batch["parameters"] if each["in"] != "header"]
    del batch["responses"]["200"]["headers"]
