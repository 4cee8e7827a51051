"""The accounts as an accountant has them, and the names that a house gives them."""

import re
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, field

from bryony_domain.core.books import HOUSE, Books, Record, record
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.roles import MANAGERS
from bryony_domain.ledger.codes import INVALID_REQUEST

MAX_NAMED_ACCOUNTS = 100

AccountType = Literal["asset", "liability", "equity", "revenue", "expense"]
AccountName = Annotated[str, Meta(min_length=1, max_length=120)]
AccountNames = Annotated[dict[AccountName, AccountName | None], Meta(max_length=MAX_NAMED_ACCOUNTS)]


class Ordinary(NamedTuple):
    type: AccountType
    name: str
    holds: str


ORDINARY = {
    "cash": Ordinary("asset", "assets:cash", "Cash in the safe and the tills"),
    "card": Ordinary("asset", "assets:card", "Taken by card"),
    "transfer": Ordinary("asset", "assets:transfer", "Taken by transfer"),
    "uncounted": Ordinary("asset", "assets:not yet counted", "Won at tables that were counted on a later day"),
    "players": Ordinary("liability", "liabilities:owed to players", "Owed to players, with their coin in play"),
    "chips": Ordinary("liability", "liabilities:chips outstanding", "Chips in guests' hands"),
    "owner": Ordinary("equity", "equity:owner", "The owner's deposits, less withdrawals"),
    "retained": Ordinary("equity", "equity:retained earnings", "Earned before the journal begins"),
    "fees": Ordinary("revenue", "revenues:other:fees", "Fees"),
    "donations": Ordinary("revenue", "revenues:other:donations", "Donations"),
    "tips": Ordinary("revenue", "revenues:other:tips", "Tips taken, less those paid out"),
    "gifts": Ordinary("expense", "expenses:gifts", "Gifts and top-ups, less what was taken back"),
    "covered": Ordinary("expense", "expenses:covered in corrections", "Paid in players' place by corrections"),
    "over_short": Ordinary("expense", "expenses:over and short", "What counts found short, less what was over"),
    "prizes": Ordinary("expense", "expenses:prizes", "Prizes"),
    "expenses": Ordinary("expense", "expenses:sundry", "Other expenses"),
}
"""By id. Beside these, each game has one for its win."""

_WIN, _GAMING = "win:", "revenues:gaming:"
_is_of_a_game = re.compile(_WIN + "[a-z0-9_]+").fullmatch
# hledger ends a name at two spaces or a semicolon, and gives a meaning to a bracket or a star at its start.
_is_well_written = re.compile(r"\w[^\s;]*( [^\s;]+)*").fullmatch


def win_of(game: str) -> str:
    return _WIN + game


def ordinary(id: str) -> Ordinary:
    if _is_of_a_game(id):
        return Ordinary("revenue", _GAMING + id.removeprefix(_WIN), "A game's win")
    if id not in ORDINARY:
        raise INVALID_REQUEST(f"There is no account {id!r}. These have names: {', '.join(ORDINARY)} and win:GAME.")
    return ORDINARY[id]


@record("account_names")
class Naming(Record, frozen=True):
    names: dict[str, str] = field(default_factory=dict)
    """Only those that are the house's own."""

    def account(self, id: str) -> Ordinary:
        usual = ordinary(id)
        return usual._replace(name=self.names.get(id, usual.name))


def naming(books: Books) -> Naming:
    return books.get(Naming, HOUSE) or Naming(HOUSE)


def _renamed(before: Naming, changes: AccountNames) -> Naming:
    return Naming(HOUSE, {id: name for id, name in (before.names | changes).items() if name is not None})


@fact("house.accounts_named")
class AccountsNamed(Fact, frozen=True):
    names: AccountNames
    """Null brings back the usual one."""
    was: dict[str, str | None] = field(default_factory=dict)

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Naming, HOUSE, lambda before: _renamed(before, self.names), Naming(HOUSE))


@command(AccountsNamed, by=MANAGERS)
def name_accounts(decision: Decision, asked: AccountsNamed) -> None:
    before = naming(decision.books)
    after = _renamed(before, asked.names)
    types: dict[str, AccountType] = {}
    for id in (*ORDINARY, *after.names, *asked.names):
        type, name, _ = after.account(id)
        if not (_is_well_written(name) and name.isprintable()):
            raise INVALID_REQUEST(
                f"{name!r} will not do for an account. Begin with a letter or a digit, and use no semicolon or double space.",
                field="names",
            )
        if types.setdefault(name, type) != type or (name.startswith(_GAMING) and type != "revenue"):
            raise INVALID_REQUEST(f"{name!r} would name accounts of two types. Give each type its own.", field="names")
    decision.emit(AccountsNamed(asked.names, {id: before.names.get(id) for id in asked.names}), stream=HOUSE)
