"""PostgreSQL: the embedded server, the SQL, and the writer of each house's log."""
