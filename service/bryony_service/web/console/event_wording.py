"""Each event as one sentence, for the trail.

In a sentence, `{field}` is one of the event's data or of its move, and `{moved}` is the coin that it transferred.
`{field:coins}` is an amount, `{field:list}` has commas, and `{field:if}` writes nothing. A part in [brackets] is left out
if a field in it is. Ids and times are left for `wording.named`.
"""

import re
from collections.abc import Mapping
from typing import Any

from bryony_domain.games.catalogue import GAMES
from bryony_domain.ledger.chart import MOVEMENTS
from bryony_service.web.console.amounts import Money
from bryony_service.web.console.wording import account_name, capital, plainly, words

_BY = "[ by {tender}]"

SENTENCES = {
    "approval.declined": "Request {approval} was declined",
    "approval.granted": "Request {approval} was approved",
    "approval.lapsed": "Request {approval} lapsed",
    "approval.requested": "Asked for approval: {type:event}[, {amount:coins}]",
    "approval.threshold_set": "The threshold for approval was changed from {was:limit} to {threshold:limit}",
    "bank.credited": "{amount:coins} went from the {account} to the vault",
    "bank.filled": "The bank was filled with {amount:coins}",
    "bank.made_up": "The vault made up the bank with {moved:coins}",
    "bank.returned": "The table’s {moved:coins} went back to the vault",
    "cage.bought_in": "Bought in for {amount:coins}" + _BY,
    "cage.cashed_out": "Cashed out {amount:coins}" + _BY,
    "cage.gift_given": "Was given {amount:coins}",
    "cage.reversed": "Event № {original} was reversed: {type:event}[, {amount:coins}]",
    "cage.safe_counted": "The safe was counted at {counted:coins}[, a difference of {difference:coins}]",
    "cage.taken_back": "A reset took back {amount:coins}",
    "cage.tender_settled": "Settled {amount:coins} by {tender}[, paid out{outward:if}]",
    "cage.topped_up": "Was topped up by {amount:coins}",
    "cards.dealt": "Seat {seat} was dealt {cards:list}",
    "cards.drawn": "Seat {seat} drew {cards:list}",
    "cards.laid_face_down": "Laid face down: {cards:list}",
    "cards.shown": "Seat {seat} showed {cards:list}",
    "cards.trick_taken": "Seat {winner} took the trick[, worth {points}]",
    "cards.turned_up": "Turned up: {cards:list}",
    "chips.redeemed": "Chips were redeemed for {amount:coins}" + _BY,
    "chips.sold": "Chips were sold for {amount:coins}" + _BY,
    "day.cash_counted": "The cash of {day} was counted at {amount:coins}[, a difference of {difference:coins}]",
    "day.closed": "The day {day} was closed",
    "draw.shuffled": "The cards were shuffled",
    "draw.thrown": "The throw[ of seat {seat}] showed {faces:list}",
    "exception.reviewed": "An exception was reviewed",
    "game.switched": "{game:game} was switched {on:switch}",
    "guests.topped_up": "Guests were brought to {amount:coins}: {given:coins} given[, {taken_back:coins} taken back]",
    "house.accounts_named": "Accounts of the summary journal were renamed",
    "house.clocks_started": "The house’s clocks were started",
    "house.clocks_stopped": "The house’s clocks were stopped",
    "house.controls_set": "The controls were changed[: {controls}]",
    "house.currency_set": "The currency was changed[ to {currency}][, with {decimals} decimals]",
    "house.cut_off_changed": "The day now ends at {cut_off_hour}:00, {time_zone} time",
    "house.opened": "The house {name} was opened",
    "house.versions_raised": "The rules were upgraded",
    "outside.debited": "{player} staked {amount:coins}",
    "outside.paid_out": "{player} was paid {amount:coins}[ as a {kind}]",
    "outside.payout_held": "A payout of {amount:coins} to {player} was held for approval",
    "outside.rolled_back": "A transaction of {player} was rolled back[, for {amount:coins}]",
    "outside.session_ended": "The session of {player} ended",
    "outside.session_started": "{player} began a session[, good until {until}]",
    "player.amended": "The guest’s record was changed",
    "player.barred": "Was barred",
    "player.erased": "Was erased",
    "player.limits_set": "The guest’s limits were changed[: {limits}]",
    "player.mention_struck": "The guest’s name was struck from a note",
    "player.registered": "Was registered[ as a house player{house:if}]",
    "player.self_excluded": "Excluded themselves[ until {until}]",
    "player.unbarred": "The bar was lifted",
    "player.wins_confirmed": "Wins of {amount:coins} were confirmed",
    "round.clock_started": "The round’s clock was started",
    "round.clock_stopped": "The round’s clock was stopped",
    "round.corrected": "The throw was corrected[ from {was:list}] to {faces:list}",
    "round.opened": "A round of {game:game} was opened",
    "round.prisoners_freed": "A correction freed prisoners of {moved:coins}",
    "round.prisoners_released": "Prisoners of {moved:coins} were released",
    "round.resettled": "The round was settled again",
    "round.settled": "The round was settled[: {results:nets}]",
    "round.started": "Betting closed",
    "round.voided": "The round was voided[, and {moved:coins} went back]",
    "round.witnessed": "The witness added its share to the draw",
    "sign_in.code_issued": "A sign-in code was made for {player}[, good until {expires}]",
    "sign_in.code_redeemed": "A sign-in code was used[ by {player}]",
    "staff.dismissed": "Was dismissed",
    "staff.hired": "Was hired as {role}",
    "staff.invitation_withdrawn": "The invitation was withdrawn",
    "staff.password_reset": "The password was reset",
    "staff.password_set": "A password was set",
    "staff.role_changed": "The role was changed[ from {was}] to {role}",
    "staff.signed_in": "Signed in",
    "staff.signed_out": "Signed out",
    "sundry.paid": "Paid {amount:coins} for {category}" + _BY,
    "sundry.taken": "Took {amount:coins} for {category}" + _BY,
    "table.changed": "The table was changed[. It had {was}]",
    "table.closed": "The table was closed",
    "table.closing": "The table was told to close",
    "table.counted": "The table was counted[. The tray held {closer:coins}][. The box held {drop:coins}]",
    "table.game_switched": "The table’s game was switched {on:switch}",
    "table.opened": "A table ({game:game}) was opened[, with a bank of {bank:coins}]",
    "table.paused": "The table was paused",
    "table.rated": "{player} was rated at {rounds} rounds of {average_bet:coins}",
    "table.reopened": "The table was opened again[, with a bank of {bank:coins}]",
    "table.resumed": "Play was resumed",
    "table.seat_freed": "{player} left[ seat {seat}][ ({cause})]",
    "table.seat_taken": "{player} took seat {seat}",
    "till.closed": "The till was closed at {counted:coins}[, a difference of {difference:coins}]",
    "till.counted": "The till was counted at {counted:coins}[, a difference of {difference:coins}]",
    "till.opened": "The till was opened with {float:coins}",
    "till.recounted": "The till was counted again at {counted:coins}[, a difference of {difference:coins}]",
    "till.skimmed": "{amount:coins} went from the till to the safe",
    "till.topped_up": "The till was topped up by {amount:coins}",
    "token.issued": "A token was issued for the role {role}[, for {player}]",
    "token.powers_set": "The program’s powers were changed[: {grant}]",
    "token.revoked": "The token was revoked",
    "token.table_set": "The token became the provider of {table}",
    "vault.cleared": "{amount:coins} was cleared between the vault and {of:account}",
    "vault.deposited": "{amount:coins} was deposited in the vault" + _BY,
    "vault.withdrawn": "{amount:coins} was withdrawn from the vault" + _BY,
    "webhook.added": "A webhook was added",
    "webhook.removed": "A webhook was removed",
    "witness.appointed": "A witness was appointed",
    "witness.dismissed": "The witness was dismissed",
    "witness.token_replaced": "The witness’s token was replaced",
}

_IN_GAMES = {
    "ante_changed": "The ante changed to {ante}",
    "bet_placed": "{player} bet {amount:coins}[ on {kind}][ {numbers:list}]",
    "bid_made": "{player} bid[ {call}][ {quantity} dice showing {face}]",
    "captured": "{player} took {takes:list} with {card}",
    "card_played": "{player} played {card}",
    "cups_lifted": "The cups were lifted: {showing} dice counted, and seat {loser} lost",
    "entertainment_owed": "{player} drew {card}, and owes an entertainment",
    "hand_scored": "Hand {hand_number} was scored",
    "imprisoned": "{player} left the stake[ on {kind}] in prison",
    "kept": "{player} kept the card",
    "leftovers_taken": "Seat {seat} took what was left[: {cards:list}]",
    "limit_fell": "The limit fell to {limit}",
    "man_moved": "{player} moved a man from {from} to {to}",
    "man_placed": "{player} placed a man on {to}",
    "man_removed": "{player} removed the man on {at}",
    "penalised": "Seat {seat} was penalised",
    "prize_taken": "Seat {seat} took the prize, {card}",
    "reclaimed": "{player} took back half the stake[ on {kind}]",
    "replaced": "{player} replaced the card",
    "swapped": "{player} swapped[ {gives:list}][ for {takes:list}]",
    "throw_made": "{player} threw",
    "withdrawn": "{player} withdrew",
}
"""By what follows the game's name. Any other is read as a verb, as in `came_back`, so a new game needs no line here."""

_FIELD = re.compile(r"{(\w+)(?::(\w+))?}")
_PART = re.compile(r"\[([^]]*)]|[^[]+")


def sentence(event: Mapping[str, Any], money: Money) -> str:
    """`event` is as the API gives it."""
    moved = sum(transfer["amount"] for transfer in event["transfers"])
    facts = {"moved": moved, **event["data"], **event["data"].get("move", {})}

    def part(found: re.Match[str]) -> str:
        if found[1] and not all(facts.get(name) for name, _ in _FIELD.findall(found[1])):
            return ""
        return _FIELD.sub(lambda field: _written(facts.get(field[1]), field[2], money), found[1] or found[0])

    said = _PART.sub(part, SENTENCES.get(event["type"]) or _in_a_game(event["type"], facts)).removesuffix(": ")
    return said + (" (made by the house)" if facts.get("automatic") else "")


def _in_a_game(event_type: str, facts: Mapping[str, Any]) -> str:
    done = event_type.partition(".")[2]
    who = "{player} " if "player" in facts else "Seat {seat} " if "seat" in facts else ""
    return _IN_GAMES.get(done) or capital(f"{who}{done.replace('_', ' ')}[ {{card}}][ {{cards:list}}]")


def _written(value: Any, style: str | None, money: Money) -> str:
    """An event leaves out a field that is at its default, which for a number is 0."""
    match style:
        case "coins":
            return money.write(value or 0)
        case "limit":
            return "none" if value is None else money.write(value)
        case "if":
            return ""
        case "switch":
            return "on" if value else "off"
        case "game":
            return GAMES[value].name if value in GAMES else words(value)
        case "event":
            return (MOVEMENTS[value].label if value in MOVEMENTS else words(value.partition(".")[2])).lower()
        case "account":
            return account_name(value, {}) if ":" not in value or value.startswith("sundry:") else str(value)
        case "nets":
            return ", ".join(f"{each['player']} {money.write(each['net'], signed=True)}" for each in value)
        case "list":
            return ", ".join(_written(each, None, money) for each in value or ()) or "nothing"
    return re.sub(r"^(\d+)_of_|^trump_", lambda card: card[0].replace("_", " "), plainly(value or 0, money))
