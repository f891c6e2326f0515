"""What a task supplies, and the flow from input to result that it gets in return."""

import typing
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import Field, replace
from functools import cache, cached_property, lru_cache
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from snellen.core import options
from snellen.core.comparability import Conditions, HeldInput
from snellen.core.errors import InputError, InputWarning, choices_hint, quote_for_message
from snellen.core.ids import Id
from snellen.core.parallel.threads import Progress, SupportsSubmit, Workers
from snellen.core.paths.named_files import paths_among, paths_in_options
from snellen.core.protocol import Protocol
from snellen.core.result import Recipe, Result
from snellen.core.results.spread import SampleValues
from snellen.core.signature import signature
from snellen.core.summary import Metric, Summary
from snellen.core.tallies.declarations import DeclaredTable
from snellen.core.tallies.repeats import without_repeats
from snellen.core.tallies.running import truth_fingerprint
from snellen.core.tally import Tally
from snellen.version import VERSION


class Batch(typing.Protocol):
    """Samples that have been read and checked, but not yet measured."""

    ids: Any  # a sequence, counting from 0 if the input gave none
    has_ids: bool

    @property
    def classes(self) -> dict[Id, str]:
        """The classes that the input itself names, if any."""

    @property
    def nbytes(self) -> int:
        """Roughly the memory held, which decides when waiting batches are measured."""


class Noted(typing.Protocol):
    """A result, or several."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What looked odd about the input."""


class Demo(NamedTuple):
    """Generated files that show a task at work."""

    about: str
    truth: str
    predictions: str
    baseline: str = ""  # a weaker model's predictions


P = TypeVar("P", bound=Protocol)
R = TypeVar("R")
N = TypeVar("N", bound="Noted")
B = TypeVar("B", bound=Batch)


class Task(ABC, Generic[P, R, B]):
    """One kind of evaluation. An instance is the task with a user's options settled.

    ``P`` holds the scoring rules and ``R``, a dataclass of options, says how to read the input.
    """

    name: ClassVar[str]
    sample_noun: ClassVar[str] = "image"
    class_noun: ClassVar[str] = "class"  # empty for a task that has none
    has_matches: ClassVar[bool] = False  # whether its explainer gives a table of them
    truth_help: ClassVar[str]
    predictions_help: ClassVar[str]
    # By name, so that it is loaded only when it is needed.
    explainer: ClassVar[str] = "snellen.core.explain.explainer:Explainer"
    on_request: ClassVar[tuple[str, ...]] = ()  # metrics that only ``metrics=`` brings
    # The tables of its tallies, which a saved run must fit. None if they are not declared.
    tally_tables: ClassVar[Mapping[str, DeclaredTable] | None] = None
    protocols: dict[str, P]  # the first is the default
    reading_type: type[R]

    def __init__(
        self,
        *,
        protocol: str | P | None = None,
        metrics: str | Sequence[str] | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
        executor: SupportsSubmit | None = None,
        **given: Any,
    ) -> None:
        known = self.options()
        for name in given:
            if name not in known:
                hint = choices_hint(name, ["protocol", "metrics", "threads", *known])
                raise InputError(f"{self.name} has no option {quote_for_message(name)}.", hint)
        self.given = given | {"protocol": protocol, "metrics": metrics}
        self._executor = executor
        if not isinstance(protocol, Protocol):
            name = next(iter(self.protocols)) if protocol is None else protocol
            name = options.converted("protocol", name, options.one_of(*self.protocols))
            protocol = self.protocols[name]
        self.protocol: P = protocol.with_settings(options.chosen(protocol, given))
        self.reading: R = self.reading_type(**options.chosen(self.reading_type, given))
        self.metrics = {metric.name: metric for metric in self.available_metrics()}
        if metrics is not None:
            wanted = options.converted("metrics", metrics, _several_of(*self.metrics))
            self.metrics = {name: self.metrics[name] for name in wanted}
        for name in self.on_request if metrics is None else ():
            self.metrics.pop(name, None)
        if threads is not None:
            threads = options.converted("threads", threads, options.count)
        self.workers = Workers(threads, progress)

    @classmethod
    def named_protocols(cls) -> dict[str, Any]:
        """The task's protocols, without an instance of it."""
        return cls.protocols

    @classmethod
    @cache
    def options(cls) -> Mapping[str, Field[Any]]:
        """The dataclass field of each option: the scoring rules, then the ways of reading."""
        default = next(iter(cls.named_protocols().values()))
        return options.options_of(default) | options.options_of(cls.reading_type)

    @classmethod
    @cache
    def saved_options(cls) -> Sequence[str]:
        """The options that a run stores beside its protocol."""
        fields = options.options_of(cls.reading_type)
        return [name for name, field in fields.items() if field.metadata["saved"]]

    def conditions(self, tally: Tally | None = None) -> Conditions:
        """What decides whether a tally may be compared or joined with another."""
        for_joining: dict[str, Any] = {"metrics": tuple(sorted(self.metrics))}
        facts = {}
        if tally is not None:
            facts = tally.facts
            for_joining |= self.joining_facts(tally)
        conditions = Conditions.of(self.name, self.protocol, self.reading, facts, for_joining)
        return conditions.holding(self._held_inputs)

    def held_inputs(self) -> dict[str, HeldInput | None]:
        """Digests of the data that keywords gave at the start. They are taken once, if needed."""
        return {}

    @cached_property
    def _held_inputs(self) -> dict[str, HeldInput | None]:
        return self.held_inputs()

    def joining_facts(self, tally: Tally) -> dict[str, Any]:
        """What else parts must share to be joined. It replaces a saved option of the same name."""
        return {}

    @abstractmethod
    def available_metrics(self) -> list[Metric]:
        """Every metric that the protocol defines."""

    @abstractmethod
    def read(self, truth: object, predictions: object, ids: list[Id] | None) -> B:
        """Check the input and copy it to columns, keeping no reference to it."""

    @abstractmethod
    def measure(self, batches: Sequence[B]) -> Tally:
        """The costly step. The tally has the batches' samples, in their order.

        It must refuse nothing and leave the batches unchanged, so that it can be run again.
        """

    @abstractmethod
    def summarise(self, tally: Tally) -> Summary:
        """Compute ``self.metrics``. It must refuse nothing, as it also scores parts of a set."""

    def align_shards(self, tallies: list[Tally]) -> list[Tally]:
        """Saved runs' tallies in one form, such as one order of columns, so that they can join."""
        return tallies

    def settle(self, tally: Tally) -> Tally:
        """Decide what only the whole set can show, such as whether 255 is foreground.

        Saved runs are joined and settled again, so the tally must keep the evidence.
        """
        return tally

    def review(self, tally: Tally) -> Iterable[str]:
        """Make the checks that need the whole set. Empty notes are passed over."""
        return ()

    def sample_scores(self, tally: Tally) -> SampleValues:
        """The scores behind each metric that is a mean over samples, for ``Result.spread``."""
        return {}

    def class_sample_scores(self, tally: Tally) -> Mapping[str, SampleValues]:
        """The same for each class, by its title."""
        return {}

    def signature_fields(self, tally: Tally) -> dict[str, Any]:
        """The signature's account of the data: how much there is, and the truth's fingerprint."""
        truth = truth_fingerprint(tally)
        return {f"{self.sample_noun}s": len(tally), "truth": truth}

    def unlike_tallies(self, one: Tally, other: Tally) -> Iterable[str]:
        """A line for each further reason why two runs of one truth cannot be compared."""
        return ()

    @classmethod
    @abstractmethod
    def write_demo(cls, folder: str) -> Demo:
        """Generate a small data set."""

    def split(self, truth: object, predictions: object, most: int) -> list[Any]:
        """The input as up to ``most`` parts, which pickle. A single file is one part."""
        return [(truth, predictions)]

    def tally_of(self, part: Any) -> Tally:  # noqa: ANN401 (whatever the task's split gives)
        """Read and measure one part."""
        batch = self.read(part[0], part[1], None)
        return replace(self.measure([batch]), has_ids=batch.has_ids)

    def evaluate(self, truth: object, predictions: object) -> Result:
        """Score a whole data set."""
        if self._executor is None:
            tally = Tally.join(list(map(self.tally_of, self.split(truth, predictions, 1))))
        else:
            from snellen.core.parallel.executor import spread

            tally = spread(self, self._executor, truth, predictions)
        result = self.result(without_repeats(tally, self.sample_noun))
        paths = paths_among([truth, predictions])
        return replace(result, input_paths=result.input_paths + paths) if paths else result

    def result(self, tally: Tally) -> Result:
        """Summarise a tally and sign the outcome."""
        tally = self.settle(tally)
        notes = tally.notes + tuple(filter(None, self.review(tally)))
        summary = self.summarise(tally)
        summary = summary._replace(
            notes=notes + summary.notes, inferred=tally.inferred + summary.inferred
        )
        return self.signed(tally, summary, self.signature_of(tally))

    def signature_of(self, tally: Tally) -> dict[str, Any]:
        """Every field of the signature: the rules that are not the protocol's own, and the data."""
        named = self.protocols.get(self.protocol.name, next(iter(self.protocols.values())))
        return {
            self.name: self.protocol.name,
            **self.protocol.departures_from(named),
            **tally.facts,
            **self.signature_fields(tally),
            "snellen": VERSION,
        }

    def signed(self, tally: Tally, summary: Summary, fields: dict[str, Any]) -> Result:
        """The result whose signature has these fields."""
        kept = {name: getattr(self.reading, name) for name in self.saved_options()}
        descriptions = dict(self.metrics)
        for name, scope in summary.scopes.items():
            descriptions[name] = descriptions[name]._replace(scope=scope)
        why_undefined = {
            name: summary.why_undefined.get(name) or descriptions[name].why_undefined
            for name, value in summary.metrics.items()
            if value is None
        }
        return Result(
            task=self.name,
            protocol=self.protocol,
            signature=signature(fields),
            metrics=summary.metrics,
            per_class=summary.per_class,
            counts={self.sample_noun: len(tally), **summary.counts},
            notes=summary.notes,
            readings=summary.readings,
            inferred=summary.inferred,
            why_undefined=why_undefined,
            descriptions=descriptions,
            sheets=dict(summary.sheets),
            tally=tally,
            fields=fields,
            recipe=Recipe(
                type(self), {"protocol": self.protocol, "metrics": tuple(self.metrics), **kept}
            ),
            _curves=summary.curves,
            input_paths=paths_in_options(self.options(), self.given),
        )


@lru_cache
def _several_of(*names: str) -> options.Converter[tuple[str, ...]]:
    return options.several(options.one_of(*names))


def with_warnings(result: N) -> N:
    """Raise a result's notes as warnings, at the line that called the public function."""
    for note in result.notes:
        warnings.warn(note, InputWarning, stacklevel=3)
    return result
