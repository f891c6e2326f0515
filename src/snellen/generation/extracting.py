"""Stream images through a network, or through a user's function."""

import itertools
import sys
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from snellen.core.arrays import Array, ArrayOrTensor, as_array, is_tensor, joined
from snellen.core.errors import InputError
from snellen.core.parallel.threads import Workers
from snellen.core.signature import Digests, text_digests, tuple_digests
from snellen.formats.images.batches import photo, range_of
from snellen.generation.protocols import GenerationOptions, GenerationProtocol
from snellen.generation.sets import Set

if TYPE_CHECKING:
    from snellen.networks.features import Extractor

FUNCTION_BATCH = 32
UNKNOWN = "unknown"
SLACK = 0.25  # how far past black or white a generator's output may stray, as a share of the range


class Extraction:
    """The network is loaded when it is first needed."""

    def __init__(
        self, protocol: GenerationProtocol, reading: GenerationOptions, workers: Workers
    ) -> None:
        self._protocol, self._reading, self._workers = protocol, reading, workers

    def facts(self, images: Set) -> dict[str, str]:
        """What made the features. A user's function must get both sets in one form."""
        if self._reading.features is not None:
            first = images.items[0]
            _, pixels = photo(first, f"{images.name}[0]")
            kind = "float" if pixels.dtype.kind == "f" else pixels.dtype.name
            form = "tensors" if is_tensor(first) else "arrays"
            facts = {"network": self._function_name, "input": f"{kind} {form}"}
            if not hasattr(self._reading.features, "state_dict"):  # it may call any network
                facts["weights"] = UNKNOWN
            return facts
        return {
            "network": self._protocol.network,
            "resize": self._protocol.resize,
            "weights": self._extractor.sha256[:8],
        }

    def notes(self) -> tuple[str, ...]:
        """A warning about weights that are not the protocol's."""
        if self._reading.features is not None or self._extractor.is_official:
            return ()
        return (
            (
                f"These are not {self._protocol.name}'s weights, so the result is not comparable"
                " with published numbers."
            ),
        )

    def features(self, images: Set) -> tuple[Array, Digests, Digests]:
        """Each image's features, a digest of its pixels, and a digest of its shape.

        Other threads decode meanwhile. The network is loaded first, on the caller's own thread.
        """
        function = self._reading.features
        usual_size = FUNCTION_BATCH if function is not None else self._extractor.batch
        size = self._reading.batch_size or usual_size
        shapes: list[tuple[int, ...]] = [()] * len(images.items)

        def prepare(start: int) -> tuple[list[Any], Digests]:
            places = range(start, min(start + size, len(images.items)))
            batch, digests = [], []
            for at in places:
                name, stack = photo(images.items[at], f"{images.name}[{at}]")
                shapes[at] = stack.shape[1:]
                pixels = np.ascontiguousarray(stack[0].transpose(1, 2, 0))
                digests.append(text_digests([pixels]))
                batch.append(
                    self._extractor.resized(self._on_byte_scale(stack[0], name))
                    if function is None
                    else pixels
                )
            given = images.items[start : start + size]
            if function is not None and is_tensor(given):
                return [given], joined(digests)
            are_tensors = function is not None and all(map(is_tensor, given))
            return list(_stacked(given if are_tensors else batch)), joined(digests)

        parts, keys = [], []
        starts = range(0, len(images.items), size)
        for batches, digests in self._workers.each(prepare, starts, f"{images.side} images"):
            parts += [self._features_of(batch) for batch in batches]
            keys.append(digests)
        sizes = {part.shape[1] for part in parts}
        if len(sizes) > 1:
            raise InputError(
                f"The features function returned rows of {min(sizes)} and of {max(sizes)} values."
            )
        return joined(parts), joined(keys), tuple_digests(shapes)

    @cached_property
    def _function_name(self) -> str:
        """With a digest of a module's weights, or of a lambda's code, since names recur."""
        function: Any = self._reading.features
        name = getattr(function, "__name__", type(function).__name__).strip("<>")
        if hasattr(function, "state_dict"):
            weights = filter(is_tensor, function.state_dict().values())
            parts = text_digests(as_array(each, name).tobytes() for each in weights).tolist()
        elif name == "lambda":
            code = function.__code__
            constants = [each for each in code.co_consts if not isinstance(each, type(code))]
            parts = [code.co_code, code.co_names, constants]
        else:
            return f"own {name}"
        return f"own {name} {int(tuple_digests([tuple(parts)])[0]) >> 32:08x}"

    @cached_property
    def _extractor(self) -> "Extractor":
        from snellen.networks.features import Extractor

        reading, protocol = self._reading, self._protocol
        return Extractor(
            protocol.network,
            protocol.resize,
            reading.weights,
            reading.device,
            self._workers.threads,
        )

    def _features_of(self, batch: ArrayOrTensor) -> Array:
        if self._reading.features is None:
            return self._extractor(batch)
        rows = np.array(as_array(self._reading.features(batch), "What features returns"))
        if rows.shape[:1] != (len(batch),) or not rows.size:
            raise InputError(
                f"The features function returned the shape {list(rows.shape)} for {len(batch)}"
                " images."
            )
        return rows.reshape(len(batch), -1)

    def _on_byte_scale(self, image: Array, name: str) -> Array:
        """On the scale of 0 to 255, without rounding."""
        if len(image) not in (1, 3):
            raise InputError(f"{name} has {len(image)} channels, but the network takes 1 or 3.")
        if image.dtype == np.uint8:
            return image
        white = range_of(image, self._reading.data_range, name)
        low, high = float(image.min()), float(image.max())
        is_dim = white > 100 and 0 < high < 2 and image.dtype.kind == "f"
        if is_dim or not -SLACK * white <= low <= high <= (1 + SLACK) * white:
            cause = f"{name} runs from {low:g} to {high:g}, not from 0 to {white:g}."
            raise InputError(cause, "If it runs from -1 to 1, pass (x + 1) / 2 with a range of 1.")
        return np.asarray(image.astype(np.float32) * np.float32(255 / white))


def _stacked(images: list[Any]) -> Iterator[Any]:
    stack = sys.modules["torch"].stack if is_tensor(images[0]) else np.stack
    for _, run in itertools.groupby(images, lambda image: (image.shape, image.dtype)):
        yield stack(list(run))
