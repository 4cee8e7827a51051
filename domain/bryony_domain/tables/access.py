"""Whose a table is: the client that may run it, and the players who may come to it."""

from bryony_domain.core.decision import Decision
from bryony_domain.house.powers import require_power
from bryony_domain.ledger.refusals import Forbidden
from bryony_domain.tables.table import Table, find_table

NOT_INVITED = Forbidden.declare("not_invited", "The table is private, and the player is not among its `invited`.")
NOT_YOUR_TABLE = Forbidden.declare("not_your_table", "A client runs only the tables that it opened.")


def find_own_table(decision: Decision) -> Table:
    """The command's table, if the actor may run it."""
    client = require_power(decision.books, decision.actor, "open_tables")
    table = find_table(decision.books, decision.stream)
    if client is not None and table.client != client:
        raise NOT_YOUR_TABLE("A client can change, void at and close only the tables that it opened.", id=table.id)
    return table


def require_invited(table: Table, player: str) -> None:
    if table.invited is not None and player not in table.invited:
        raise NOT_INVITED(f"This table is private, and {player} is not invited.", id=player)
