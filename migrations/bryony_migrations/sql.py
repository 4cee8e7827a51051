"""Running a revision's SQL as it is written."""

from operator import methodcaller
from typing import Any

from alembic import op


def run(statements: str) -> None:
    """Each ends with a semicolon at the end of a line."""
    # Through the driver, since SQLAlchemy reads `:x` as a parameter.
    adapter: Any = op.get_bind().connection.dbapi_connection
    # One at a time: to alter a distributed table, Citus sends its workers the whole of the text that it was given.
    for statement in filter(str.strip, statements.split(";\n")):
        adapter.run_async(methodcaller("execute", statement))


def undistribute(table: str) -> None:
    """For a change that Citus refuses on a distributed table. `bryony migrate` distributes it again afterwards."""
    if op.get_bind().exec_driver_sql("SELECT true FROM pg_extension WHERE extname = 'citus'").scalar():
        run(f"SELECT undistribute_table(logicalrelid) FROM pg_dist_partition WHERE logicalrelid = '{table}'::regclass")
