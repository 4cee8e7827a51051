"""Playing a seed's tables for a night, and printing the accounts."""

import asyncio
import itertools
from collections import Counter
from fractions import Fraction
from random import Random
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from bryony_domain.games.catalogue import GAMES
from bryony_service.demo.bots import Bots, Staff
from bryony_service.demo.client import Client
from bryony_service.usecases.seed_files import Seed, SeedTable


async def gather_bots(owner: Client, seed: Seed) -> list[tuple[SeedTable, Bots]]:
    staff = Staff(*[await owner.as_role(role, f"The demo's {role}") for role in Staff._fields])
    by_ref = {player["ref"]: player["id"] for player in (await owner.get("/players", limit=1_000))["players"]}
    guests = itertools.cycle([by_ref[guest.ref] for guest in seed.guests if guest.ref in by_ref])
    listed = (await owner.get("/tables", limit=1_000))["tables"]
    tables = {table["name"]: table["id"] for table in reversed(listed) if table["round"]}
    return [
        (table, Bots(staff, tables[table.name], list(itertools.islice(guests, table.bots)), Random()))
        for table in seed.tables
        if table.bots and table.name in tables
    ]


async def play(console: Console, title: str, tables: list[tuple[SeedTable, Bots]], rounds: int | None) -> None:
    planned = [(bots, table.rounds if rounds is None else rounds) for table, bots in tables]
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("rounds"),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=console) as progress:
        bar = progress.add_task(title, total=sum(count for _, count in planned))

        async def play_table(bots: Bots, count: int) -> None:
            for _ in range(count):
                await bots.play_a_round()
                progress.advance(bar)

        async with asyncio.TaskGroup() as group:
            for bots, count in planned:
                group.create_task(play_table(bots, count))


async def print_accounts(console: Console, owner: Client) -> None:
    balance = await owner.get("/reports/trial-balance")
    edge = await owner.get("/reports/edge", by="table", min_position=balance["position"])
    names = {table["id"]: table["name"] for table in (await owner.get("/tables", limit=1_000, all=True))["tables"]}
    console.print(_edge_table(edge["rows"], names))
    console.print(_trial_balance(balance["accounts"]))


def _edge_table(rows: list[dict[str, Any]], names: dict[str, str]) -> Table:
    table = Table("Table", title="The house's night", box=box.SIMPLE_HEAD, pad_edge=False, title_justify="left")
    for heading in ("Rounds", "Turnover", "Win", "Expected win", "Luck"):
        table.add_column(heading, justify="right", no_wrap=True)
    figures = {
        row["table"]: (row["rounds"], row["turnover"], row["house_win"], Fraction(row["expected_win"]), row["luck"])
        for row in rows
    }
    for id, name in names.items():
        if id in figures:
            table.add_row(Text(name), *_cells(*figures[id]))
    table.add_section()
    totals: list[Any] = [sum(row[column] for row in figures.values()) for column in range(5)]
    table.add_row("All tables", *_cells(*totals), style="bold")
    if any(row["game"] not in GAMES for row in rows):
        table.caption, table.caption_justify = "The luck leaves out counted tables and outside games.", "left"
    return table


def _cells(rounds: int, turnover: int, win: int, expected: Fraction, luck: float) -> list[str]:
    return [f"{rounds:,}", f"{turnover:,}", f"{win:,}", f"{float(expected):,.1f}", f"{luck:+,.1f}"]


_ACCOUNTS = {
    "cage": "Cage",
    "vault": "Vault",
    "player": "Players",
    "bank": "Table banks",
    "rake": "Rake",
    "stakes": "In play",
    "till": "Tills",
    "tender": "Cards and transfers",
    "chip_stock": "Stock of chips",
    "chips": "Chips in guests' hands",
    "sundry": "Sundries",
    "over_short": "Over or short",
    "outside": "Outside games",
}


def _trial_balance(accounts: list[dict[str, Any]]) -> Table:
    sums: Counter[str] = Counter()
    for row in accounts:
        sums[row["account"].partition(":")[0]] += row["balance"]
    table = Table("Accounts", title="Trial balance", box=box.SIMPLE_HEAD, pad_edge=False, title_justify="left")
    table.add_column("Balance", justify="right")
    for kind, name in _ACCOUNTS.items():
        table.add_row(name, f"{sums[kind]:,}")
    table.add_section()
    table.add_row("Sum", f"{sums.total():,}", style="bold")
    return table
