"""The routes, by resource. The `router` of every module here is served."""
