"""A release's receipts: one for each round that has ended in its fixtures' night."""


async def receipts_of(floor):
    ends = [event for end in ("round.settled", "round.voided") for event in await floor.events(type=end)]
    return {end["round"]: (await floor.auditor.send("GET", f"/rounds/{end['round']}/receipt")).text for end in ends}
