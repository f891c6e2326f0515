"""Records of ``evalImgs`` that are filled in only if a caller looks inside."""

from collections.abc import Callable
from typing import Any

from snellen.pycocotools.records_kernel import Unfilled


class Record(Unfilled):
    """Training loops pass very many of these around, and only ``accumulate`` reads them."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.key is None:
            return dict, (), None, None, iter(self.items())
        return Record, (self.source, self.key)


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
