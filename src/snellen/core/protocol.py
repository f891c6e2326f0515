"""A protocol: every rule that decides a number, and nothing else."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from snellen.core import options
from snellen.core.signature import setting_text

UNRECORDED = "unrecorded"  # a setting that an older saved run does not state; it matches any


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The base of each task's protocol type, whose fields come from ``option`` and ``rule``."""

    SHARED: ClassVar[tuple[str, ...]] = ()  # what must be alike to set protocols side by side

    name: str
    about: str = dataclasses.field(default="", compare=False)

    def __post_init__(self) -> None:
        recorded = {name: value for name, value in self.settings().items() if value != UNRECORDED}
        for name, value in options.chosen(self, recorded).items():
            object.__setattr__(self, name, value)
        for field in dataclasses.fields(self):
            choices = field.metadata.get("choices")
            if choices:
                options.checked(field.name, getattr(self, field.name), options.one_of(*choices))

    def settings(self) -> dict[str, Any]:
        """Every field that bears on the numbers, by name."""
        return {
            field.name: getattr(self, field.name)
            for field in dataclasses.fields(self)
            if field.compare
        }

    def described(self, name: str, *, brief: bool = False) -> str:
        """A setting for people to read; ``brief`` if it must fit a narrow column."""
        return setting_text(getattr(self, name))

    def implied_by(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that other settings bring with them, as keypoints bring a cap of 20."""
        return {}

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """This protocol with a user's settings."""
        return dataclasses.replace(self, **{**self.implied_by(settings), **settings})

    def departures_from(self, named: Self) -> dict[str, Any]:
        """The settings that a user must give to get this protocol from a named one."""
        settings = self.settings()
        defaults = named.settings() | named.implied_by(settings)
        return {name: value for name, value in settings.items() if value != defaults[name]}
