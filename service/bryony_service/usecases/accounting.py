"""What an accountant takes away: revenue by table, the names of the journal's accounts, and a date's figures whole."""

from datetime import date, timedelta

from msgspec import Struct
from msgspec.structs import asdict

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.calendar import MAX_PARTS
from bryony_domain.house.day import DAY_NOT_FOUND
from bryony_domain.house.ordinary_accounts import ORDINARY, AccountNames, AccountsNamed, AccountType, naming, win_of
from bryony_domain.house.roles import AUDITORS, MANAGERS
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.figures import Figures
from bryony_domain.tables.roundless import ROUNDLESS
from bryony_domain.tables.table import find_table
from bryony_service.base.answers import Answer
from bryony_service.projections.cursors import snapshot
from bryony_service.reports import closes, revenue
from bryony_service.reports.spreadsheet import write_csv
from bryony_service.store import searches
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Format, Id, Position, Strict
from bryony_service.usecases.reporting import DayOrRange, catch_up, require_dates, table_names
from bryony_service.writer.orders import Decider

MAX_REVENUE_DAYS = 366


class RevenueQuery(DayOrRange, frozen=True, kw_only=True):
    table: Id | None = None
    min_position: Position | None = None
    format: Format = "json"


@usecase(by=AUDITORS)
async def get_revenue_report(call: Call, query: RevenueQuery) -> revenue.Revenue:
    """Each table's drop, win, hold and expected win: by date, and for the month and the year to the last of them."""
    require_dates(query.day, query.first_day, query.end_day)
    await catch_up(call, query.min_position)

    def look(books: Books) -> str:
        if query.table:
            find_table(books, query.table)
        return books.house.day[:10]

    today = await call.read(look, fresh=False)
    last = date.fromisoformat(query.end_day) - timedelta(1) if query.end_day else date.fromisoformat(query.day or today)
    first = date.fromisoformat(query.first_day) if query.first_day else last
    if not 0 <= (last - first).days < MAX_REVENUE_DAYS or not 1000 <= last.year < 9999:
        raise INVALID_REQUEST(f"A revenue report covers 1 to {MAX_REVENUE_DAYS} days.", limit=MAX_REVENUE_DAYS)
    async with snapshot(call.house.database, call.house.name) as (connection, cursor):
        report = await revenue.revenue(connection, call.house.name, cursor, str(first), str(last), query.table)
    return revenue.name_tables(report, await table_names(call, {row.table for row in report.rows if row.table}))


@usecase(by=AUDITORS)
async def list_months(call: Call) -> list[str]:
    """Those that have a gaming day, the newest first."""
    today = await call.read(lambda books: books.house.day)
    return sorted({today[:7], *await call.house.query(searches.closed_months)}, reverse=True)


class JournalAccount(Struct):
    id: str
    type: AccountType
    name: str
    holds: str


class JournalAccounts(Struct):
    position: int
    accounts: list[JournalAccount]


def _accounts(books: Books) -> JournalAccounts:
    names = naming(books)
    games = {id: game.name for id, game in GAMES.items()} | {id: kind.name for id, kind in ROUNDLESS.items()}
    wins = {win_of(id): f"Win: {name}" for id, name in games.items()}
    every = {id: account.holds for id, account in ORDINARY.items()} | wins
    return JournalAccounts(books.position, [JournalAccount(id, *names.account(id)[:2], every[id]) for id in every])


@usecase(by=AUDITORS)
async def list_journal_accounts(call: Call) -> JournalAccounts:
    """The summary journal's accounts, under the names that they have in this house."""
    return await call.read(_accounts)


class JournalNames(Strict, frozen=True):
    names: AccountNames
    """By an account's `id`. Null brings back its usual name."""


@usecase(by=MANAGERS)
async def name_journal_accounts(call: Call, body: JournalNames) -> Answer[JournalAccounts]:
    """Give the summary journal's accounts the names or codes that your own books have. Those of one type may share one."""

    def work(decider: Decider) -> JournalAccounts:
        ids = [account.id for account in _accounts(decider.books).accounts]
        if not body.names or body.names.keys() - ids:
            raise INVALID_REQUEST(f"Give `names` for one or more of: {', '.join(ids)}.", field="names")
        decider.decide(HOUSE, AccountsNamed(body.names))
        return _accounts(decider.books)

    return await call.submit(work)


class WholeDate(Struct):
    day: str
    parts: list[str]
    """Each has its own signed close."""
    opened_at: str
    closed_at: str | None
    """Null while its last part is open."""
    first_position: int
    position: int
    figures: Figures


class WholeDateQuery(Strict, frozen=True):
    format: Format = "json"


@usecase(by=AUDITORS)
async def get_whole_date(call: Call, day: str, query: WholeDateQuery) -> WholeDate:
    """The figures of all the parts in which a date was closed, added up."""
    present = await call.read(closes.open_day)
    wanted = (present.day if day == "current" else day)[:10]
    end = min(present.day, f"{wanted}~")
    closed = await call.house.query(searches.closed_days, "", MAX_PARTS, wanted, end)
    parts = [part for part in (*map(closes.closed_day, closed), present) if part.day[:10] == wanted]
    if not parts:
        raise DAY_NOT_FOUND(f"There is no gaming day {day}. The open one is {present.day}.", id=day)
    first, last = parts[0], parts[-1]
    figures = {}
    for name in Figures.__struct_fields__:
        of = [first] if name.startswith("opening_") else [last] if name.startswith(("closing_", "in_play")) else parts
        figures[name] = sum(getattr(part.figures, name) for part in of)
    labels = [part.day for part in parts]
    return WholeDate(
        wanted, labels, first.opened_at, last.closed_at, first.first_position, last.position, Figures(**figures)
    )


def whole_date_as_csv(whole: WholeDate) -> bytes:
    cells = asdict(whole)
    cells |= asdict(cells.pop("figures"))
    return write_csv(list(cells), [list(cells.values())])
