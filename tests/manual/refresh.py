"""Rewrite the output that the manual shows: python -m tests.manual.refresh [PAGE...]"""

import sys
from pathlib import Path

from tests.manual.pages import PAGES, is_shown_by, shortened_like
from tests.manual.running import run_page


def refresh(page):
    """Return the number of outputs that changed."""
    text = page.read_text(encoding="utf-8")
    stale = [
        (example.output, output)
        for example, output in run_page(page)
        if not is_shown_by(output, text[example.output])
    ]
    for place, output in reversed(stale):  # so that the earlier places stay where they are
        text = text[: place.start] + shortened_like(output, text[place]) + text[place.stop :]
    if stale:
        page.write_text(text, encoding="utf-8")
    return len(stale)


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        changed = refresh(page)
        if changed:
            print(f"{page.name}: rewrote {changed}. Check that the text around still holds.")
