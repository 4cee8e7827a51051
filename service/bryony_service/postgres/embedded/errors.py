class EmbeddedError(Exception):
    """The embedded server cannot run. The message names the cause and the fix."""
