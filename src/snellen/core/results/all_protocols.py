"""One model under every protocol."""

from collections.abc import Iterator
from typing import Any

from snellen.core.errors import InputError, NotApplicable
from snellen.core.result import Result
from snellen.core.task import Task


class ResultsByProtocol:
    """The same input under each protocol that applies. Print it, or index it by protocol.

    As with a dictionary, a loop over it gives the protocols' names.
    """

    def __init__(self, results: dict[str, Result], skipped: dict[str, str]) -> None:
        self.results = results
        self.skipped = skipped  # why each of the other protocols does not apply

    @classmethod
    def of(
        cls, task: type[Task[Any, Any, Any]], truth: object, predictions: object, **options: Any
    ) -> "ResultsByProtocol":
        """Score under every protocol. Bad input is still an error."""
        for name in ("protocol", "metrics"):
            if options.pop(name, None) is not None:
                raise InputError(f"{name} cannot be chosen when every protocol is scored.")
        default = next(iter(task.named_protocols().values()))
        shared = {name: options.get(name) or getattr(default, name) for name in default.SHARED}
        options |= shared
        results, skipped = {}, {}
        for name in task.named_protocols():
            try:
                results[name] = task(protocol=name, **options).evaluate(truth, predictions)
            except NotApplicable as reason:
                skipped[name] = str(reason).partition("\n")[0]
        if not results:
            raise InputError("No protocol can score this input.", *skipped.values())
        return cls(results, skipped)

    def __getitem__(self, protocol: str) -> Result:
        return self.results[protocol]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __contains__(self, protocol: object) -> bool:
        return protocol in self.results

    @property
    def notes(self) -> tuple[str, ...]:
        """Each of the results' notes, once."""
        return tuple(
            dict.fromkeys(note for result in self.results.values() for note in result.notes)
        )

    def differences(self) -> list[str]:
        """The settings on which the protocols do not all agree."""
        first, *others = (result.protocol.settings() for result in self.results.values())
        keys = [key for key in first if key != "name"]
        return [key for key in keys if any(other[key] != first[key] for other in others)]

    def to_dict(self) -> dict[str, Any]:
        """What ``--protocol all --json`` prints."""
        return {
            "task": next(iter(self.results.values())).task,
            "results": {name: result.to_dict() for name, result in self.results.items()},
            "differences": self.differences(),
            "skipped": self.skipped,
        }

    def __str__(self) -> str:
        from snellen.report.protocols import all_protocols_text

        return all_protocols_text(self)
