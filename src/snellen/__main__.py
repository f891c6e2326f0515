"""``python -m snellen``."""

from snellen.cli import run

run()
