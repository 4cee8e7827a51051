"""The error codes that several games give."""

from bryony_domain.ledger.refusals import Invalid

BID_TOO_LOW = Invalid.declare("bid_too_low", "A bid must beat the last.")
ILLEGAL_MOVE = Invalid.declare("illegal_move", "It is not among the legal moves.")
MUST_FOLLOW_SUIT = Invalid.declare("must_follow_suit", "The player holds a card of the suit that was led.")
NOTHING_TO_DRAW = Invalid.declare("nothing_to_draw", "No card is left to draw.")
