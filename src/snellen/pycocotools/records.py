"""Records of ``evalImgs`` that are filled in only if a caller looks inside."""

from collections.abc import Callable
from typing import Any

from snellen.pycocotools.matched import Matched


class Record(dict[str, Any]):
    """A dictionary that stands for one cell and band of a ``Matched`` until it is first used.

    Training loops pass these around by the hundred thousand, and only ``accumulate`` reads them.
    """

    __slots__ = ("number", "source")

    def __init__(self, source: Matched | None, number: int) -> None:
        self.source = source  # None once it is filled
        self.number = number

    def fill(self) -> None:
        """Become an ordinary dictionary."""
        if self.source is not None:
            dict.update(self, self.source.record(self.number))
            self.source = None

    def __reduce__(self) -> tuple[Any, ...]:
        if self.source is None:
            return dict, (), None, None, iter(self.items())
        return Record, (self.source, self.number)


def _after_filling(name: str) -> Callable[..., Any]:
    method = getattr(dict, name)

    def filled(*records: Any, **keywords: Any) -> Any:
        for record in records:
            if isinstance(record, Record):
                record.fill()
        return method(*records, **keywords)

    return filled


_OPERATORS = "contains delitem eq getitem ior iter len ne or repr reversed ror setitem"
_METHODS = "clear copy get items keys pop popitem setdefault update values"
for _name in [*(f"__{name}__" for name in _OPERATORS.split()), *_METHODS.split()]:
    setattr(Record, _name, _after_filling(_name))
