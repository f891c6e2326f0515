"""A quoted pattern in place of a folder, such as ``'out/*_fake_B.png'``."""

import os
import re
from collections.abc import Collection
from typing import TypeGuard

from snellen.core.errors import InputError, quote_for_message
from snellen.core.paths.named_files import is_pattern, matches_of
from snellen.formats.folders import Folder, ending_of, list_folder, stem_id
from snellen.formats.source import FilePath

WILDCARD = re.compile(r"(\*\*/|\*\*|\*)")
EXPRESSIONS = {"**/": "(?:(.+)/)?", "**": "(.+)", "*": "([^/]*)"}
MOST_WILDCARDS = 4


def names_many_files(side: object) -> TypeGuard[FilePath]:
    """Whether an argument is a folder or a pattern."""
    if not isinstance(side, str | os.PathLike):
        return False
    return os.path.isdir(side) or is_pattern(os.fspath(side))


def list_files(side: str, endings: Collection[str]) -> Folder:
    """The files of a folder, or those that match a pattern."""
    return list_pattern(side, endings) if is_pattern(side) else list_folder(side, endings)


def list_pattern(pattern: str, endings: Collection[str]) -> Folder:
    """The files that match. A file's id is what the wildcards match, with ``/`` between."""
    pieces = WILDCARD.split(os.path.normpath(pattern).replace(os.sep, "/"))
    if len(pieces) // 2 > MOST_WILDCARDS:
        raise InputError(f"{pattern} has more wildcards than the limit of {MOST_WILDCARDS}.")
    expression = re.compile("".join(EXPRESSIONS.get(piece, re.escape(piece)) for piece in pieces))
    ends_open = pieces[-1] == ""

    listing = Folder(pattern, {}, [])
    for path in sorted(matches_of(os.path.normpath(pattern))):
        match = expression.fullmatch(path.replace(os.sep, "/"))
        if match is None or "__MACOSX" in path:
            continue
        ending = ending_of(path)
        if ending not in endings:
            if not os.path.isdir(path):
                listing.others.append(path)
            continue
        name = "/".join(filter(None, match.groups()))
        key = stem_id(name[: -len(ending)] if ends_open else name)
        other = listing.paths.setdefault(key, path)
        if other is not path:
            cause = f"{other} and {path} both have the id {quote_for_message(key)} under {pattern}."
            raise InputError(cause, "Narrow the pattern, so that it matches one of them.")
    if not listing.paths and not listing.others:
        advice = "* matches within one folder, and **/ matches any folders."
        raise InputError(f"No file matches {pattern}.", advice)
    return listing
