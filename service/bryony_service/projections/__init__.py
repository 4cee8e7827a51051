"""Reports and alerts, kept behind the log."""
