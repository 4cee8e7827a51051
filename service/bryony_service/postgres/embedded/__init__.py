"""A real PostgreSQL that lives in the data folder, and starts and stops with the service."""

from .cluster import has_database
from .errors import EmbeddedError
from .programs import Programs, find_programs
from .server import EmbeddedServer, Urls, running_urls

__all__ = ["EmbeddedError", "EmbeddedServer", "Programs", "Urls", "find_programs", "has_database", "running_urls"]
