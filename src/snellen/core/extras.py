"""Libraries that only some features need."""

import importlib.util

from snellen.core.errors import InputError


def require(extra: str, purpose: str, *modules: str) -> None:
    """Refuse, with the command that installs the extra, unless all the modules are there."""
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    if missing:
        raise InputError(
            f"{purpose} needs {' and '.join(missing)}, which snellen does not install by default.",
            f"In snellen's folder, run: pip install '.[{extra}]'",
        )
