"""The SQL that reads the log, and keeps the rows beside it."""
