"""The error codes that any part of a house may give."""

from bryony_domain.ledger.refusals import Forbidden, Invalid, Malformed, Refusal, Unauthorized

INVALID_REQUEST = Malformed.declare(
    "invalid_request", "A field or parameter is missing, unknown, of the wrong type or out of range."
)
UNAUTHORIZED = Unauthorized.declare("unauthorized", "The token is missing, unknown or revoked.")
FORBIDDEN = Forbidden.declare("forbidden", "The role may not do this, or the token is another player's.")
INSUFFICIENT_FUNDS = Refusal.declare("insufficient_funds", "The paying account holds too little.")
BAD_ID = Invalid.declare("bad_id", "A new thing has an id that is taken, or of the wrong kind.")
NOT_A_COMMAND = Invalid.declare("not_a_command", "An event stands where no command could have put it.")
UNKNOWN_VERSION = Invalid.declare("unknown_version", "The log has rules or draws from a later release.")
