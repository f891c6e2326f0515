"""JSON files that are read whole."""

import json

from snellen.core.errors import InputError
from snellen.formats.source import Source
from snellen.formats.text_files import not_utf8


def read_json(path: str, *advice: str) -> object:
    """The file's content, which may be packed by gzip. ``advice`` goes with invalid JSON."""
    with Source.open(path) as source:
        content = source.read_all()
    try:
        return json.loads(content)
    except UnicodeError:
        raise not_utf8(path) from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.", *advice) from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a label file.", *advice) from None
