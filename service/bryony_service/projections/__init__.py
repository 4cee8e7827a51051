"""What follows the log, behind the writer: reports and alerts."""
