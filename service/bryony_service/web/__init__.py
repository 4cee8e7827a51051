"""The litestar application and its server."""
