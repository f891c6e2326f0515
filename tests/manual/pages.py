"""Find the examples in the manual's pages. CONTRIBUTING.md says how to write one."""

import difflib
import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
SKIPPED_LINES = "..."

_BLOCK = re.compile(
    r"(?:^`(?P<file>[^`\s]+)`:\n\n|^<!-- tested in (?P<tested_in>\S+) -->\n\n?)?"
    r"^```(?P<language>\w*)\n(?P<code>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)
# A prompt, a command with the lines that continue it, and everything up to the next prompt.
_STEPS = {
    "console": re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*\n)(?P<output>(?:(?!\$ ).*\n)*)", re.M),
    "pycon": re.compile(
        r"^>>> (?P<command>.*\n(?:\.\.\. .*\n)*)(?P<output>(?:(?!>>> ).*\n)*)", re.M
    ),
    "sh": re.compile(r"^(?P<command>(?![#\n])(?:.*\\\n)*.*\n)", re.M),
}


class Example(NamedTuple):
    """One command, one piece of Python, or the content of one file."""

    kind: str  # "shell", "script", "statement" or "file"
    code: str
    line: int
    file: str = ""
    output: slice | None = None  # where the page shows it
    tested_in: str = ""  # the test that runs it, if it needs more than the suite has


def examples_in(text):
    """The examples of a page, in order."""
    for block in _BLOCK.finditer(text):
        language, tested_in = block["language"], block["tested_in"] or ""
        start, end = block.span("code")
        if block["file"]:
            yield Example("file", block["code"], _line_at(text, start), file=block["file"])
        elif language == "python":
            yield Example("script", block["code"], _line_at(text, start), tested_in=tested_in)
        elif language in _STEPS:
            kind = "statement" if language == "pycon" else "shell"
            for step in _STEPS[language].finditer(text, start, end):
                code = re.sub(r"^\.\.\. ", "", step["command"], flags=re.MULTILINE)
                output = None if language == "sh" else slice(*step.span("output"))
                line = _line_at(text, step.start())
                yield Example(kind, code, line, output=output, tested_in=tested_in)


def languages_in(text):
    """Of the blocks that are not the content of a file."""
    return {block["language"] for block in _BLOCK.finditer(text) if not block["file"]}


def _line_at(text, position):
    return text.count("\n", 0, position) + 1


def _lines(output):
    return [line.rstrip() for line in output.strip("\n").splitlines()]


def is_shown_by(output, shown):
    """Whether a page shows this output. A line of three dots stands for any number of lines."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == SKIPPED_LINES else re.escape(f"{line}\n") for line in _lines(shown)
    )
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in _lines(output))) is not None


def shortened_like(output, shown):
    """The output, with lines skipped where the page skips them now."""
    lines, old_lines = _lines(output), _lines(shown)
    if SKIPPED_LINES not in old_lines:
        return "".join(f"{line}\n" for line in lines)
    kept, start, position = [], 0, 0
    for index, line in enumerate(old_lines):
        if line != SKIPPED_LINES:
            continue
        if index > 0:
            position = _nearest(old_lines[index - 1], lines, start) + 1
            kept += lines[start:position]
        kept.append(SKIPPED_LINES)
        is_last = index + 1 == len(old_lines)
        start = len(lines) if is_last else _nearest(old_lines[index + 1], lines, position)
    return "".join(f"{line}\n" for line in kept + lines[start:])


def _nearest(wanted, lines, start):
    """The position of the line that is most like ``wanted``, from ``start`` on."""

    def likeness(position):
        return difflib.SequenceMatcher(None, wanted.split(), lines[position].split()).ratio()

    return max(range(start, len(lines)), key=likeness, default=start)
