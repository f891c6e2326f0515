"""XML files that are read whole."""

import re
from xml.etree import ElementTree

from snellen.core.errors import InputError
from snellen.formats.source import unreadable

DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]{0,80}encoding\s*=\s*["']([\w.-]{1,40})["']""")
EXPAT_ENCODINGS = ("utf-8", "utf-16", "iso-8859-1", "us-ascii")


def xml_bytes(path: str) -> bytes:
    """The parser reads few encodings, so a file that declares another is put in UTF-8."""
    try:
        with open(path, "rb") as file:
            content = file.read().lstrip(b" \t\r\n")
    except OSError as error:
        raise unreadable(path, error) from None
    declared = DECLARED_ENCODING.match(content)
    if declared is None or declared[1].decode().lower() in EXPAT_ENCODINGS:
        return content
    encoding = declared[1].decode()
    try:
        return content.decode(encoding).replace(encoding, "utf-8", 1).encode()
    except (LookupError, ValueError):
        raise InputError(
            f'{path} declares the encoding "{encoding}", but cannot be read in it.',
            "Declare the encoding that it was saved in.",
        ) from None


def parse_xml(path: str) -> ElementTree.Element:
    """The root of a file that declares no entities."""
    content = xml_bytes(path)
    if b"<!ENTITY" in content.replace(b"\0", b""):  # without the zeros, this finds UTF-16 too
        raise InputError(
            f"{path} declares XML entities, which are refused.", "Remove its <!DOCTYPE>."
        )
    try:
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not valid XML: {error}.") from None
