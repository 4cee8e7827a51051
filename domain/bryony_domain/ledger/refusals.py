"""The ways to say no. Each has a stable `code`, and a `detail` that says what would have been accepted."""


class Rejection(Exception):
    """A request that changed nothing."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(f"{code}: {detail}")
        self.code = code
        self.detail = detail


class Refusal(Rejection):
    """The rules refuse this as things stand. A retry under the same key gets the same answer."""


class Invalid(Refusal):
    """The rules would refuse this whatever the state of play."""


class Malformed(Rejection):
    """This could not be read as a request at all."""


class NotFound(Rejection):
    """The house has no such thing."""


class Unauthorized(Rejection):
    """The token is unknown or revoked."""


class Forbidden(Rejection):
    """The token's role may not do this."""
