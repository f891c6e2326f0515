"""Notice when a caller has replaced a function that the fast route would not call."""


class OriginalMethods:
    """Some functions of a class or module, as they were defined."""

    def __init__(self, owner: object, *names: str) -> None:
        self._functions = {name: getattr(owner, name) for name in names}

    def are_kept_by(self, user: object) -> bool:
        """Whether an instance, or a module, still has them all."""
        for name, original in self._functions.items():
            current = getattr(user, name, None)
            if getattr(current, "__func__", current) is not original:
                return False
        return True
