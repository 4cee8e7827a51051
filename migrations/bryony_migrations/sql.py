"""Running a revision's SQL as it is written."""

from typing import Any

from alembic import op


def run(statements: str) -> None:
    # Through the driver: SQLAlchemy refuses several statements at once, and reads `:x` as a parameter.
    adapter: Any = op.get_bind().connection.dbapi_connection
    adapter.run_async(lambda connection: connection.execute(statements))
