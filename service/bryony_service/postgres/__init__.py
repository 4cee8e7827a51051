"""The connections, the schema, Citus and the embedded server."""
