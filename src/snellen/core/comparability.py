"""Whether two runs, or two parts of one, were made alike. It follows from the options' roles."""

import enum
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen.core.ids import Id
from snellen.core.options import Role, options_of
from snellen.core.paths.named_files import takes_a_path
from snellen.core.protocol import UNRECORDED, Protocol
from snellen.core.signature import Digests, fingerprint_text, id_digest_sum, setting_text

Settings = dict[str, str]  # each value as the signature writes it


class Purpose(enum.IntEnum):
    """Each purpose needs all that the one before it needs."""

    COMPARE = 1  # the same task and rules
    JOIN = 2  # the same metrics, and the same saved input options
    RESUME = 3  # the same input options of every kind, as more of the same input will follow


class HeldInput(NamedTuple):
    """Digests of data that an evaluator was given at the start, such as the whole truth."""

    samples: str  # of the ids that it covers; empty if it bears on every sample
    content: str


def held_for_samples(digests: Digests, ids: Sequence[Id]) -> HeldInput:
    """From a digest for each sample, in any order."""
    samples = fingerprint_text(id_digest_sum(np.zeros_like(digests), ids))
    return HeldInput(samples, fingerprint_text(id_digest_sum(digests, ids)))


class Conditions(NamedTuple):
    """How a run was made. Display and execution options have no part in it."""

    task: str
    protocol: str
    rules: Settings  # with what measuring found, such as the network
    for_joining: Settings
    for_resuming: Settings

    @classmethod
    def of(
        cls,
        task: str,
        protocol: Protocol,
        other_options: object,
        facts: Mapping[str, Any],
        for_joining: Mapping[str, Any],
    ) -> "Conditions":
        """``other_options`` is the dataclass of the options that are no rules."""
        rules = {**protocol.settings(), **facts}
        del rules["name"]
        joining, resuming = {}, {}
        for name, field in options_of(other_options).items():
            value = getattr(other_options, name)
            if field.metadata["role"] is not Role.INPUT:
                continue
            if field.metadata["saved"]:
                joining[name] = value
            else:  # a file may lie elsewhere on another machine, and a function has no text
                is_plain = isinstance(value, str | int | float | tuple) and not takes_a_path(field)
                resuming[name] = value if is_plain or value is None else "given"
        joining.update(for_joining)
        return cls(task, protocol.name, _as_text(rules), _as_text(joining), _as_text(resuming))

    def holding(self, inputs: Mapping[str, HeldInput | None]) -> "Conditions":
        """With the data that an evaluator holds, by keyword.

        Resuming needs the same data. Parts that are joined may each hold that of other samples,
        so only data for the same samples is compared.
        """
        joining, resuming = dict(self.for_joining), dict(self.for_resuming)
        for name, held in inputs.items():
            if held is None:
                resuming.setdefault(name, setting_text(None))
            elif held.samples:
                joining[f"{name} for the same ids (#{held.samples})"] = f"#{held.content}"
                resuming[name] = f"#{held.content}"
            else:
                joining[f"the content of {name}"] = f"#{held.content}"
                resuming[name] = "given"
        return self._replace(for_joining=joining, for_resuming=resuming)

    def needed_for(self, purpose: Purpose) -> Settings:
        """The settings that must agree."""
        settings = dict(self.rules)
        if purpose >= Purpose.JOIN:
            settings |= self.for_joining
        if purpose >= Purpose.RESUME:
            settings |= self.for_resuming
        return settings


def differences(
    one: Conditions, other: Conditions, purpose: Purpose, apart_from: Collection[str] = ()
) -> list[str]:
    """A line for each difference that matters. A setting that one side lacks is no difference.

    Another task or protocol explains every other difference, so it is given alone.
    """
    if one.task != other.task:
        return [f"task: {one.task} against {other.task}"]
    if one.protocol != other.protocol:
        return [f"protocol: {one.protocol} against {other.protocol}"]
    first, second = one.needed_for(purpose), other.needed_for(purpose)
    return [
        f"{name}: {value} against {second[name]}"
        for name, value in first.items()
        if name not in apart_from
        and second.get(name, value) != value
        and UNRECORDED not in (value, second[name])
    ]


def _as_text(settings: Mapping[str, Any]) -> Settings:
    return {name: setting_text(value) for name, value in settings.items()}
