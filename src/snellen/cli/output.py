"""What is added to a result, written to files and printed."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from snellen.core import options
from snellen.core.errors import InputError, printable
from snellen.core.parallel.threads import Progress
from snellen.core.paths.output_kinds import RUN, TABLE
from snellen.core.paths.outputs import require_other
from snellen.core.result import Result
from snellen.core.tallies.damage import damage_reported

EXPORTS = {"class_csv": "classes", "sample_csv": "samples", "match_csv": "matches"}
FILES = {"save": RUN} | dict.fromkeys(EXPORTS, TABLE)
RESAMPLING = ("resamples", "seed", "group_by")  # each of which implies --interval
EXTRAS = (*FILES, "interval", *RESAMPLING, "explain", "slices", "format")
STYLES = ("text", "markdown", "latex")


class Outcome(Protocol):
    """What a command prints: a result, a comparison or the like."""

    def to_dict(self) -> Mapping[str, object]: ...


class Output:
    """Takes its options from among a command's, and checks them before any work is done."""

    def __init__(self, given: dict[str, Any], *inputs: str | None) -> None:
        self._is_json = given.pop("json")
        self._threads = given.get("threads")
        extras = {name: given.pop(name, None) for name in EXTRAS}
        self._given = {name: value for name, value in extras.items() if value not in (None, False)}
        self._style = options.converted(
            "format", self._given.get("format", "text"), options.one_of(*STYLES)
        )
        if self._is_json and self._style != "text":
            raise InputError("Give --json or --format, not both.")
        if "group_by" in self._given:
            from snellen.analysis.groups import require_slices

            require_slices(self._given.get("slices"))
        outputs = [self._given[name] for name in FILES if name in self._given]
        if len(set(map(os.path.realpath, outputs))) < len(outputs):
            raise InputError("Two outputs have the same path.")
        for name, kind in FILES.items():
            if name in self._given:
                require_other(self._given[name], *inputs, self._given.get("slices"), kind=kind)

    def refuse_extras(self, case: str) -> None:
        """For output that is not one result."""
        if self._given:
            raise InputError(f"{options.flag(next(iter(self._given)))} does not go with {case}.")

    def finished(self, result: Result, progress: Progress | None) -> Result:
        """The run is saved first, so that no later fault loses it."""
        given = self._given
        if "save" in given:
            result.save(given["save"])
        resampling = {name: given[name] for name in RESAMPLING if name in given}
        if "group_by" in given:
            resampling["slices"] = given["slices"]
        if resampling or "interval" in given:
            result = result.with_intervals(**resampling, threads=self._threads, progress=progress)
        if "explain" in given:
            result = result.explained()
        if "slices" in given:
            result = result.sliced(given["slices"], without=given.get("group_by"))
        for name, table in EXPORTS.items():
            if name in given:
                result.to_csv(given[name], table)
        return result

    def print(self, outcome: Outcome) -> None:
        """Anything that has ``to_dict`` and prints itself; then its notes, if it has any."""
        with damage_reported(getattr(outcome, "loaded_from", "")):
            text = self._text_of(outcome)
        print(text, flush=True)
        print_notes(getattr(outcome, "notes", ()))

    def _text_of(self, outcome: Outcome) -> str:
        if self._is_json:
            return json.dumps(outcome.to_dict(), allow_nan=False)
        if self._style != "text":
            return str(getattr(outcome, f"to_{self._style}")())
        if isinstance(outcome, Result):
            from snellen.report.terminal import result_text

            styled = sys.stdout.isatty() and os.name != "nt" and not os.environ.get("NO_COLOR")
            return result_text(outcome, styled=styled)
        return str(outcome)


def print_notes(notes: Iterable[str]) -> None:
    """Each as a warning, on standard error."""
    for note in notes:
        print(f"warning: {printable(note)}", file=sys.stderr)
