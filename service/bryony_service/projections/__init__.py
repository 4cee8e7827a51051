"""What follows the log, behind the writer: reports, statements and alerts."""
