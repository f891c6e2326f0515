"""JSON files that are read whole."""

import json

from snellen.core.errors import InputError
from snellen.formats.source import Source
from snellen.formats.text_files import not_utf8


def read_json(path: str) -> object:
    """The file's content, which may be packed by gzip."""
    with Source.open(path) as source:
        content = source.read(0, source.size)
    try:
        return json.loads(content)
    except UnicodeError:
        raise not_utf8(path) from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a label file.") from None
