"""Notice when a caller has replaced something that a quick route would pass by."""

from typing import Any


class Originals:
    """Some functions of a class or module, as they were defined."""

    def __init__(self, owner: Any, *names: str) -> None:
        self._functions = {name: getattr(owner, name) for name in names}

    def kept_by(self, user: Any) -> bool:
        """Whether an instance, or the module, still has them all."""
        found = {name: getattr(user, name, None) for name in self._functions}
        return all(getattr(f, "__func__", f) is self._functions[name] for name, f in found.items())
