"""Records of ``evalImgs`` that are filled in only if a caller looks inside."""

from collections.abc import Callable

from snellen.coco_engine.image_records.records_kernel import UnfilledRecord


class Record(UnfilledRecord):
    """Training loops pass very many of these around, and only ``accumulate`` reads them."""

    __slots__ = ()

    def __reduce__(self) -> tuple[object, ...]:
        if self.key is None:
            return dict, (), None, None, iter(self.items())
        return Record, (self.source, self.key)


def _method_that_fills(name: str) -> Callable[..., object]:
    """``dict``'s method, which first fills each record that it is given."""
    method: Callable[..., object] = getattr(dict, name)

    def fill_and_call(*arguments: object, **keywords: object) -> object:
        for argument in arguments:
            if isinstance(argument, Record):
                argument.fill()
        return method(*arguments, **keywords)

    return fill_and_call


_OPERATORS = "contains delitem eq getitem ior iter len ne or repr reversed ror setitem"
_METHODS = "clear copy get items keys pop popitem setdefault update values"
for _name in _OPERATORS.split():
    setattr(Record, f"__{_name}__", _method_that_fills(f"__{_name}__"))
for _name in _METHODS.split():
    setattr(Record, _name, _method_that_fills(_name))
