"""One module for each command, with what only that command uses."""
