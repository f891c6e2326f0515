"""A protocol: every rule that decides a number, and nothing else."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from snellen.core import options


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The base of each task's protocol type, whose fields come from ``option`` and ``rule``."""

    name: str

    def __post_init__(self) -> None:
        for name, value in options.chosen(self, self.settings()).items():
            object.__setattr__(self, name, value)

    def settings(self) -> dict[str, Any]:
        """Every field, by name."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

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
