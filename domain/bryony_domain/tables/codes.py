"""The error codes that several parts of a table give."""

from bryony_domain.ledger.refusals import Invalid, Refusal

BANK_CANNOT_COVER = Refusal.declare("bank_cannot_cover", "The bank could not then pay the worst outcome.")
BETTING_CLOSED = Refusal.declare("betting_closed", "It is too late for a stake, a withdrawal, a `seed` or a deal.")
BETTING_OPEN = Refusal.declare("betting_open", "Play has not started.")
GAME_OFF = Refusal.declare("game_off", "The game is switched off.")
SEEDED_TABLE = Refusal.declare("seeded_table", "Only a recorded table takes throws or corrections.")
IMPOSSIBLE_THROW = Invalid.declare("impossible_throw", "The wheel or dice cannot show these `faces`.")
