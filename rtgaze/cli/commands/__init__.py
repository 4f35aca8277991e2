"""One module a subcommand, each with a function `command`."""
