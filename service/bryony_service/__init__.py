"""Everything that touches the world: the store, the HTTP API, the pages and the command line."""
