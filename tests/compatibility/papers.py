"""What a house and its witness hand out beside the export, for an auditor to bring back to a later `bryony verify`."""

from tests.witnesses import bryony


async def receipts_of(floor):
    """One for each round that has ended."""
    ends = [event for end in ("round.settled", "round.voided") for event in await floor.events(type=end)]
    return {end["round"]: (await floor.auditor.send("GET", f"/rounds/{end['round']}/receipt")).text for end in ends}


async def papers_of(floor):
    """The files' texts, by the flag that takes them."""

    async def texts(*paths):
        return [(await floor.auditor.send("GET", path)).raise_for_status().text for path in paths]

    ((day, *_), (player, *_)) = [(await floor.auditor.get(f"/{each}"))[each] for each in ("days", "players")]
    closes = await texts(*(f"/days/{day['day']}?format={form}" for form in ("json", "csv", "text")))
    revenue = await texts(*(f"/reports/revenue?day={day['day']}&format={form}" for form in ("json", "csv")))
    witness = "--data", floor.folder / "witness"
    return {
        "--witness": [bryony("witness-key", *witness).stdout],
        "--shares": [bryony("witness-shares", *witness).stdout],
        "--schedule": await texts("/schedule"),
        "--against": closes + revenue + await texts("/days?format=csv"),
        "--since": closes + await texts("/checkpoint?witnessed=true", f"/players/{player['id']}/statement"),
    }
