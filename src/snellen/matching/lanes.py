"""Lanes: one bit for each size band and threshold, so that all are matched in one pass."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from snellen.core.arrays import Array, Flags, Floats
from snellen.matching.greedy_kernel import lanes_within

Words = NDArray[np.uint64]  # rows of lanes, 64 to a word


class Lanes:
    """Lane ``band * len(thresholds) + threshold`` is that bit of a row of words."""

    def __init__(self, thresholds: Sequence[float], bands: Sequence[Sequence[float]]) -> None:
        # As in COCO, rounding must not keep a perfect match from a threshold of 1.
        self.thresholds: Floats = np.minimum(np.asarray(thresholds, np.float64), 1 - 1e-10)
        self.floor = float(self.thresholds.min(initial=1))
        self.bands: Floats = np.array(bands, np.float64).reshape(-1, 2)
        self.shape = len(self.bands), len(self.thresholds)
        self.count = len(self.bands) * len(self.thresholds)
        self.words = -(-self.count // 64)
        self.band_of, threshold_of = np.divmod(np.arange(self.count), len(self.thresholds))
        self.of_band = self.pack(self.band_of == np.arange(len(self.bands))[:, None])
        self.of_threshold = self.pack(threshold_of == np.arange(len(self.thresholds))[:, None])

    def pack(self, flags: Flags) -> Words:
        """Rows of a flag for each lane, as rows of words."""
        padded = np.zeros((len(flags), 64 * self.words), bool)
        padded[:, : self.count] = flags
        return np.packbits(padded, axis=1, bitorder="little").view("<u8").astype(np.uint64)

    def unpack(self, words: Words) -> Array:
        """Rows of words, as flags of shape rows x bands x thresholds."""
        octets = words.astype("<u8").view(np.uint8)
        flags = np.unpackbits(octets, axis=1, count=self.count, bitorder="little")
        return flags.view(bool).reshape(len(words), *self.shape)

    def split(self, words: Words) -> Words:
        """Rows of words, as rows x bands x the words of a single band's lanes."""
        bands, thresholds = self.shape
        if self.words == 1:
            shifts = np.arange(0, self.count, thresholds, dtype=np.uint64)
            shifted: Words = (words >> shifts) & self.of_band[0]
            return shifted[:, :, None]
        single = Lanes(self.thresholds.tolist(), self.bands[:1].tolist())
        return single.pack(self.unpack(words).reshape(-1, thresholds)).reshape(
            len(words), bands, single.words
        )

    def within(self, areas: Floats) -> Words:
        """The lanes whose band holds each area, both ends included."""
        return lanes_within(areas, self.bands, self.of_band)


def in_lane(words: Words, lane: int) -> Flags:
    """Whether each row has one lane's bit."""
    word, bit = divmod(lane, 64)
    return np.asarray((words[:, word] & np.uint64(1 << bit)) > 0)
