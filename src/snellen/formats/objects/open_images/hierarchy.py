"""Open Images' tree of classes, as in ``bbox_labels_600_hierarchy.json``."""

from typing import NamedTuple

from snellen.core.errors import InputError
from snellen.core.ids import Id
from snellen.formats.folders import stem_id
from snellen.formats.objects.json_files import read_json

LAYOUT = 'Each class is {"LabelName": NAME, "Subcategory": [CLASS, ...]}, under one root.'


class Hierarchy(NamedTuple):
    """Each class's relatives, once each. The root is no class, and a ``Part`` is no relative."""

    ancestors: dict[Id, list[Id]]
    descendants: dict[Id, list[Id]]


def read_hierarchy(path: str) -> Hierarchy:
    """A class may be in several places, and then has the ancestors of each."""
    root = read_json(path, LAYOUT)
    lineages: dict[Id, dict[Id, None]] = {}  # the inner dictionaries are ordered sets
    waiting: list[tuple[object, tuple[Id, ...]]] = [(node, ()) for node in _children(root, path)]
    while waiting:
        node, above = waiting.pop()
        name = _name(node, path)
        lineages.setdefault(name, {}).update(dict.fromkeys(above))
        lineage = (*above, name)
        waiting += [(child, lineage) for child in _children(node, path)]
    if not lineages:
        raise InputError(f'{path} has no "Subcategory" under its root.', LAYOUT)
    hierarchy = Hierarchy({}, {})
    for name, ancestors in lineages.items():
        hierarchy.ancestors[name] = [ancestor for ancestor in ancestors if ancestor != name]
        for ancestor in hierarchy.ancestors[name]:
            hierarchy.descendants.setdefault(ancestor, []).append(name)
    return hierarchy


def _name(node: object, path: str) -> Id:
    name = node.get("LabelName") if isinstance(node, dict) else None
    if not isinstance(name, str | int):
        raise InputError(f'{path} has a class without a "LabelName".', LAYOUT)
    return stem_id(str(name))


def _children(node: object, path: str) -> list[object]:
    children = node.get("Subcategory", []) if isinstance(node, dict) else None
    if not isinstance(children, list):
        raise InputError(f"{path} is not a tree of classes.", LAYOUT)
    return children
