"""From a table to what the engine takes, with the checks on the way."""
