"""The pages. Every route handler in a module here is served under /console."""
