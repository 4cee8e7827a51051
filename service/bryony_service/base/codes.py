"""The error codes that the service gives, beside those of the rules."""

from bryony_domain.ledger.refusals import Invalid, Malformed, NotFound, Refusal, Unauthorized
from bryony_service.base.answers import (
    Failed,
    FailedDependency,
    HeadTooLarge,
    NotAllowed,
    TooLarge,
    TooMany,
    TooSlow,
    Unavailable,
)

DOUBTFUL_HEADER = Malformed.declare("doubtful_header", "The list's headings can be read in more than one way.")
DOUBTFUL_ROWS = Malformed.declare("doubtful_rows", "Some rows cannot be read with certainty, so nobody is imported.")
IDEMPOTENCY_KEY_REQUIRED = Malformed.declare("idempotency_key_required", "A write has no `Idempotency-Key`.")
INVALID_IDEMPOTENCY_KEY = Malformed.declare(
    "invalid_idempotency_key", "The key is empty, too long or not printable ASCII."
)
INVALID_JSON = Malformed.declare("invalid_json", "The body is not JSON in UTF-8.")
INVALID_SEED = Malformed.declare("invalid_seed", "A seed file cannot be read.")
NO_GUESTS = Malformed.declare("no_guests", "The list has nobody in it.")
NO_HEADER = Malformed.declare("no_header", "The list has no row of headings.")
NOT_CSV = Malformed.declare("not_csv", "The body is not a guest list.")
TOO_MANY_COLUMNS = Malformed.declare("too_many_columns", "The list has too many columns.")
TOO_MANY_ROWS = Malformed.declare("too_many_rows", "The guest list is too long.")
UNKNOWN_ENCODING = Malformed.declare("unknown_encoding", "No such `encoding` is known.")
WRONG_ENCODING = Malformed.declare("wrong_encoding", "The list is not in that encoding.")
BAD_TICKET = Unauthorized.declare("bad_ticket", "The ticket is not for this stream and this `as`.")
TICKET_EXPIRED = Unauthorized.declare("ticket_expired", "Get another ticket, and resume with `after`.")
EVENT_NOT_FOUND = NotFound.declare("event_not_found", "There is no such event.")
FILE_NOT_FOUND = NotFound.declare("file_not_found", "There is no such file.")
GAME_NOT_FOUND = NotFound.declare("game_not_found", "There is no such game.")
HOUSE_NOT_FOUND = NotFound.declare("house_not_found", "There is no such house.")
NOT_FOUND = NotFound.declare("not_found", "There is no such route.")
ROUND_NOT_FOUND = NotFound.declare("round_not_found", "There is no such round.")
LOG_UNFIT_TO_REBUILD = Refusal.declare("log_damaged", "A rebuild found the log changed or cut back.")
REBUILD_OVERTAKEN = Refusal.declare("rebuild_overtaken", "A later rebuild is doing this one's work.")
REF_TAKEN = Refusal.declare("ref_taken", "Another player has that `ref`.")
ROUND_LIVE = Refusal.declare("round_live", "Its draws and receipt are secret until it ends.")
BODY_TOO_LARGE = TooLarge.declare("body_too_large", "The body is over its limit.")
BAD_HOUSE_NAME = Invalid.declare("bad_house_name", "A house's name is not allowed.")
POSITION_BEYOND_LOG = Invalid.declare("position_beyond_log", "The log is not that long.")
REPEATED_PLAYER = Invalid.declare("repeated_player", "A sheet of codes lists a player twice.")
REPORT_HAS_TOO_MANY_ROWS = Invalid.declare("too_many_rows", "A report that is not paged is too long.")
UNKNOWN_TIME_ZONE = Invalid.declare("unknown_time_zone", "It is not an IANA name.")
VIEWER_WITHOUT_TABLE = Invalid.declare("viewer_without_table", "A ticket was asked for with `as` and no `table`.")
BATCH_UNDONE = FailedDependency.declare(
    "batch_undone", "Another command of an atomic batch was refused. `field` names it."
)
TOO_MANY_EXPORTS = TooMany.declare("too_many_exports", "The node is sending too many exports.")
TOO_MANY_GUESSES = TooMany.declare("too_many_guesses", "After wrong passwords or one-time codes, the next must wait.")
TOO_MANY_REQUESTS = TooMany.declare("too_many_requests", "The token has too many requests under way.")
TOO_MANY_SIGN_INS = TooMany.declare("too_many_sign_ins", "The node is checking too many passwords.")
TOO_MANY_STREAMS = TooMany.declare("too_many_streams", "The token has too many streams open.")
TOO_MANY_UPLOADS = TooMany.declare("too_many_uploads", "The node is taking too many large files.")
DATABASE_UNAVAILABLE = Unavailable.declare("database_unavailable", "The database did not answer.")
OVERLOADED = Unavailable.declare("overloaded", "The house's queue is full.")
REPORT_BEHIND = Unavailable.declare("report_behind", "The report did not reach `min_position` in time.")
SHUTTING_DOWN = Unavailable.declare("shutting_down", "This node is stopping. Another can take the request.")
NODE_HAS_TOO_MANY_STREAMS = Unavailable.declare("too_many_streams", "The node has too many streams open.")
METHOD_NOT_ALLOWED = NotAllowed.declare("method_not_allowed", "The path takes only the methods in `Allow`.")
REQUEST_TIMEOUT = TooSlow.declare("request_timeout", "The request stalled on its way in.")
IDEMPOTENCY_KEY_REUSED = Invalid.declare("idempotency_key_reused", "This token has used the key for another request.")
HEADERS_TOO_LARGE = HeadTooLarge.declare("headers_too_large", "The request's line and headers are over their limit.")
INTERNAL_ERROR = Failed.declare("internal_error", "The service's log has the cause, under the answer's `X-Request-Id`.")
TOO_MANY_CONNECTIONS = Unavailable.declare("too_many_connections", "The node holds as many connections as it can.")
LOG_DAMAGED = Unavailable.declare("log_damaged", "The house has stopped, because its log was changed or cut back.")
