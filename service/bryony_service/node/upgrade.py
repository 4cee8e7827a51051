"""Making a database fit for this release's nodes."""

from bryony_service.postgres import schema
from bryony_service.projections.cursors import ADVANCE
from bryony_service.writer.commit import COMMIT, COMMIT_WITH_REFS

GUARDED_WRITES = (COMMIT, COMMIT_WITH_REFS, ADVANCE)


async def migrate(url: str, grant: str | None = None) -> bool:
    return await schema.migrate(url, grant, GUARDED_WRITES)
