"""What follows the log, behind the writer. Each projection is one module, and a line in `cursors.PROJECTIONS`."""
