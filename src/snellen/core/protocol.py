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
        for field in options.fields_of(self):
            value = getattr(self, field.name)
            choices = field.metadata.get("choices")
            if choices and value not in choices:
                options.checked(field.name, value, options.one_of(*choices))
            is_given = value is not field.default and value is not None
            if "convert" in field.metadata and is_given and value != UNRECORDED:
                converted = options.converted(field.name, value, field.metadata["convert"])
                object.__setattr__(self, field.name, converted)

    def settings(self) -> dict[str, Any]:
        """Every field that bears on the numbers, by name."""
        fields = options.fields_of(self)
        return {field.name: getattr(self, field.name) for field in fields if field.compare}

    def described(self, name: str, *, brief: bool = False) -> str:
        """A setting for people to read; ``brief`` if it must fit a narrow column."""
        return setting_text(getattr(self, name))

    def implied_by(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that other settings bring with them, as keypoints bring a cap of 20."""
        return {}

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """This protocol with a user's settings."""
        changes = {**self.implied_by(settings), **settings}
        return dataclasses.replace(self, **changes) if changes else self

    def departures_from(self, named: Self) -> dict[str, Any]:
        """The settings that a user must give to get this protocol from a named one."""
        settings = self.settings()
        defaults = named.settings() | named.implied_by(settings)
        return {name: value for name, value in settings.items() if value != defaults[name]}
