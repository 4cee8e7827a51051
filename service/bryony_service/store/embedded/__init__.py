"""A real PostgreSQL that lives in the data folder, and starts and stops with the service."""

from .errors import EmbeddedError
from .programs import Programs, find_programs
from .server import EmbeddedServer, running_urls

__all__ = ["EmbeddedError", "EmbeddedServer", "Programs", "find_programs", "running_urls"]
