"""Write annotations as source text, and collect the imports that the text needs."""

import collections.abc
import types
import typing
from typing import Any, Literal


class TypeNames:
    """Remembers every name that it has written."""

    def __init__(self) -> None:
        self._imports: set[tuple[str, str]] = set()

    def imports(self) -> list[str]:
        """A statement for each name."""
        return [f"from {module} import {name}" for module, name in sorted(self._imports)]

    def imported(self, module: str, name: str) -> str:
        """A name, which is now among the imports."""
        if module != "builtins":
            self._imports.add((module, name))
        return name

    def text(self, kind: Any) -> str:
        """The source of an annotation."""
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if kind is Ellipsis:
            return "..."
        if kind is None or kind is types.NoneType:
            return "None"
        if isinstance(kind, list):  # a Callable's parameters
            return f"[{', '.join(map(self.text, kind))}]"
        if origin in (typing.Union, types.UnionType):
            return self._union(arguments)
        if origin is Literal:
            return f"{self.imported('typing', 'Literal')}[{', '.join(map(repr, arguments))}]"
        if origin is not None:
            return f"{self.text(origin)}[{', '.join(map(self.text, arguments))}]"
        module = "collections.abc" if hasattr(collections.abc, kind.__name__) else kind.__module__
        return self.imported(module, kind.__name__)

    def _union(self, members: tuple[Any, ...]) -> str:
        """NumPy's ``ArrayLike`` is itself a long union, which is written by its name."""
        from numpy.typing import ArrayLike

        array_members = set(typing.get_args(ArrayLike))
        if ArrayLike in members:  # in newer NumPy it is an alias, which a union keeps whole
            array_members = {ArrayLike} | ({str} & set(members))
        names = []
        if array_members and array_members <= set(members):
            names.append(self.imported("numpy.typing", "ArrayLike"))
            members = tuple(member for member in members if member not in array_members)
        return " | ".join(dict.fromkeys([*names, *map(self.text, members)]))
