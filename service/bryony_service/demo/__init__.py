"""A night of play by bots, through the HTTP API."""
