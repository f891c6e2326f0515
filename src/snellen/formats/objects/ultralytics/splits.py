"""Find the images and label files of one split of a data.yaml."""

import os
from collections import Counter
from pathlib import PureWindowsPath
from typing import NamedTuple

from snellen.core.errors import InputError, counted, listed, quote_for_message
from snellen.core.ids import Id
from snellen.formats.folders import IMAGE_ENDINGS, Folder, ending_of, list_folder, text_ids
from snellen.formats.objects.request import NAMES_FILE
from snellen.formats.objects.ultralytics.data_yaml import DataYaml
from snellen.formats.pairing.image_names import common_folder, shortest_ids
from snellen.formats.text_files import read_lines

DOWNLOAD_FOLDERS = ("datasets", os.path.join("..", "datasets"))  # Ultralytics' defaults


class Split(NamedTuple):
    """Images and label files go by the same ids."""

    images: dict[Id, str]
    labels: Folder
    saved_names: dict[Id, Id]  # see ``Catalog``
    inferred: tuple[str, ...]


class SplitPart(NamedTuple):
    """What one folder or list of images brings."""

    images: list[str]
    labels: list[str | None]  # for each image
    skipped: tuple[str, ...] = ()  # lines for the output


def find_split(data: DataYaml, name: str) -> Split:
    """A split is folders of images, text files that list images, or both."""
    root, sources = _find_sources(data, name)
    parts = [
        _of_folder(source) if os.path.isdir(source) else _of_list(source, root)
        for source in sources
    ]
    images = [image for part in parts for image in part.images]
    label_files = [label for part in parts for label in part.labels]
    if not images:
        raise InputError(f'{data.path}: "{name}" has no images in {", ".join(sources)}.')
    if not any(label_files):
        raise InputError(
            f'{data.path}: no image of "{name}" has a label file.',
            f"For example, the labels of {images[0]} should be in {_label_of(images[0])}.",
        )
    paths = [image.rpartition(".")[0].replace(os.sep, "/") for image in images]
    if len(set(paths)) < len(paths):
        repeated = Counter(paths).most_common(1)[0][0]
        cause = f'{data.path}: "{name}" has the image {repeated} twice.'
        raise InputError(cause, "Give each image once.")
    ids = shortest_ids(paths)
    labels = {key: label for key, label in zip(ids, label_files, strict=True) if label}
    lines = [f'Read "{name}" of {data.path} from {", ".join(sources)}.']
    if len(labels) < len(ids):
        count = counted(len(ids) - len(labels), "image")
        lines.append(f"No labels for {count}: scored as having no objects.")
    lines += [line for part in parts for line in part.skipped if line]
    return Split(
        dict(zip(ids, images, strict=True)),
        Folder(data.path, labels, []),
        _saved_names(paths, ids),
        tuple(lines),
    )


def _find_sources(data: DataYaml, name: str) -> tuple[str, list[str]]:
    """The data set's folder, and the split's folders and lists."""
    written, beside = data.paths_of(name), os.path.dirname(data.path)
    roots = [beside]
    if data.root:
        roots = [os.path.join(base, data.root) for base in ("", beside, *DOWNLOAD_FOLDERS)]
    found = {}
    for root in roots:
        sources = [_within(root, path) for path in written]
        if all(map(os.path.exists, sources)):
            found[tuple(map(os.path.realpath, sources))] = root, sources
    if len(found) > 1:
        first, second, *_ = (os.path.abspath(root) for root, _ in found.values())
        raise InputError(
            f'{data.path}: "path" may mean {first} or {second}.',
            'Set "path" to the one that you mean.',
        )
    if found:
        return next(iter(found.values()))
    sources = [_moved_beside(beside, path) for path in written]
    if all(map(os.path.exists, sources)):
        return beside, sources
    absent = next(path for path in written if not os.path.exists(_within(roots[0], path)))
    advice = 'Set "path" there to the full path of the data set\'s folder.'
    if _is_absolute(absent):
        advice = f'Set "{name}" there to where its images are on this machine.'
    else:
        absent = _within(roots[0], absent)
    raise InputError(f'{data.path}: "{name}" is {absent}, which does not exist.', advice)


def _is_absolute(path: str) -> bool:
    """On any system, since a data.yaml may come from another machine."""
    return path.startswith("/") or PureWindowsPath(path).is_absolute()


def _moved_beside(folder: str, path: str) -> str:
    """Where a split is if the data set was moved here, with its data.yaml.

    Of a full path, this takes the longest end that exists. A last folder alone is too little:
    valid/images must not become the images of every split.
    """
    parts = PureWindowsPath(path).parts  # which splits at both kinds of slash
    if not _is_absolute(path):
        return _within(folder, "/".join(parts))
    shortest = 1 if ending_of(path) == ".txt" else 2
    ends = ("/".join(parts[start:]) for start in range(1, len(parts) - shortest + 1))
    return next(filter(os.path.exists, (_within(folder, end) for end in ends)), path)


def _within(root: str, path: str) -> str:
    """Roboflow writes ../valid/images for a folder that is beside the data.yaml."""
    joined = os.path.join(root, path)
    if path.startswith("../") and not os.path.exists(joined):
        joined = os.path.join(root, path.removeprefix("../"))
    return os.path.abspath(joined)


def _of_folder(folder: str) -> SplitPart:
    images = list_folder(folder, IMAGE_ENDINGS)
    files = list(images.paths.values())
    labels = _labels_of(files, folder)
    label_folder = os.path.dirname(_label_of(os.path.join(folder, "image.jpg")))
    spare = []
    if os.path.isdir(label_folder):
        texts = list_folder(label_folder, {".txt"}).paths
        spare = [key for key in texts if key not in images.paths and f"{key}.txt" != NAMES_FILE]
    others = [path for path in images.others if ending_of(path) != ".txt"]
    skipped = [images._replace(others=others).skipped_line()]
    if spare:
        count = counted(len(spare), "label file")
        skipped.append(f"Skipped {count} without an image in {folder}: {listed(spare, 3)}.")
    return SplitPart(files, labels, tuple(skipped))


def _labels_of(images: list[str], folder: str) -> list[str | None]:
    """Where the folder is a link, the labels may be beside its target, or beside the link."""
    target = os.path.realpath(folder)
    labels = _existing_labels([target + image.removeprefix(folder) for image in images])
    return labels if any(labels) else _existing_labels(images)


def _of_list(path: str, root: str) -> SplitPart:
    """A line that starts with ./ is beside the list. Others may be in the working folder."""
    beside, images = os.path.dirname(path), []
    for line in read_lines(path):
        bases = [beside] if line.startswith("./") else ["", beside, root]
        places = (os.path.join(base, line) for base in bases)
        image = next(filter(os.path.isfile, places), None)
        if image is None or ending_of(image) not in IMAGE_ENDINGS:
            raise InputError(
                f"{path} lists {quote_for_message(line)}, but there is no such image.",
                f"Write each image's full path, or its path from {beside} with ./ in front.",
            )
        images.append(os.path.abspath(image))
    return SplitPart(images, _existing_labels(images))


def _existing_labels(images: list[str]) -> list[str | None]:
    return [label if os.path.lexists(label) else None for label in map(_label_of, images)]


def _label_of(image: str) -> str:
    """The last folder called images becomes labels. Without one, the label is beside its image."""
    before, found, after = image.rpartition(f"{os.sep}images{os.sep}")
    path = f"{before}{os.sep}labels{os.sep}{after}" if found else image
    return path.rpartition(".")[0] + ".txt"


def _saved_names(paths: list[str], ids: list[Id]) -> dict[Id, Id]:
    """Validation saves night/a.jpg as night_a.txt. A name that two images share stands for none."""
    start = len(common_folder(paths))
    names = text_ids([path[start:].replace("/", "_") for path in paths])
    uses = Counter(names)
    return {name: key if uses[name] == 1 else "" for name, key in zip(names, ids, strict=True)}
