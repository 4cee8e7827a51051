"""The routes, by resource. Every module here is served."""
