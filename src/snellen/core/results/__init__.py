"""What goes with a ``Result``: its spreads, its keys for loggers, and one for each protocol."""
