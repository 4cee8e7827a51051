"""One module for each subcommand, exporting it as `command`."""
