"""Make ``import`` give a stand-in under a library's name."""

import sys
import warnings
from collections.abc import Mapping
from types import ModuleType


def replace_library(
    name: str, stand_in: ModuleType, submodules: Mapping[str, ModuleType], *, warn: bool = True
) -> None:
    """For the running process. ``submodules`` are by their names within the library."""
    imported = sys.modules.get(name)
    if warn and imported is not None and not imported.__name__.startswith("snellen."):
        warnings.warn(
            f"{name} was imported before install(), so code that has already imported it keeps"
            " the original. Call install() first, or start the program with `snellen exec`.",
            stacklevel=3,
        )
    for module_name in list(sys.modules):
        if module_name.startswith(f"{name}."):
            del sys.modules[module_name]
    sys.modules[name] = stand_in
    for module_name, module in submodules.items():
        sys.modules[f"{name}.{module_name}"] = module
