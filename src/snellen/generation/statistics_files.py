"""pytorch-fid's ``.npz``: ``mu`` and ``sigma``. Ours also says how they were made."""

import json
import os
from typing import Any, NamedTuple

import numpy as np

from snellen.core.errors import InputError, listed
from snellen.core.paths.output_kinds import STATISTICS
from snellen.core.paths.outputs import drafted, require_other
from snellen.formats.archives import Archive
from snellen.formats.source import FilePath
from snellen.generation.fid_kid import Moments


class Statistics(NamedTuple):
    """The mean and covariance of some images' features."""

    mu: np.ndarray
    sigma: np.ndarray
    images: int | None = None
    facts: dict[str, Any] = {}  # noqa: RUF012

    def save(self, path: FilePath) -> None:
        """Write a file that pytorch-fid and clean-fid can read too."""
        require_other(path, kind=STATISTICS)
        about = json.dumps({"images": self.images, "facts": self.facts})
        with drafted(path) as draft, open(draft, "wb") as file:
            np.savez(file, mu=self.mu, sigma=self.sigma, snellen=np.array(about))

    def checked(self, name: str) -> Moments:
        """Refuse what is not a mean and a covariance."""
        mu = np.array(self.mu, np.float64)
        sigma = np.array(self.sigma, np.float64)
        if mu.ndim != 1 or not mu.size or sigma.shape != (mu.size, mu.size):
            raise InputError(f"{name} has a mu of shape {mu.shape} and a sigma of {sigma.shape}.")
        if not np.isfinite(mu).all() or not np.isfinite(sigma).all():
            raise InputError(f"{name} has NaN or infinity.")
        if (sigma.diagonal() < 0).any() or abs(sigma - sigma.T).max() > 1e-4 * abs(sigma).max():
            raise InputError(f"{name} has a sigma that is not a covariance.")
        return Moments(mu, sigma)


def read_statistics(path: FilePath) -> Statistics:
    """Other tools' files say neither how many images there were nor which network was used."""
    with Archive(path) as archive:
        missing = [key for key in ("mu", "sigma") if f"{key}.npy" not in archive.names]
        if missing:
            cause = f"{os.fspath(path)} has no {listed(missing)}, only {listed(archive.names)}."
            raise InputError(
                cause, "Give statistics as pytorch-fid saves them, or features as .npy."
            )
        found = Statistics(archive.array("mu.npy"), archive.array("sigma.npy"))
        if "snellen.npy" not in archive.names:
            return found
        try:
            about = json.loads(str(archive.array("snellen.npy", "U")))
            images = about["images"] and int(about["images"])
            return found._replace(
                images=images, facts={k: str(v) for k, v in about["facts"].items()}
            )
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            raise InputError(
                f"{os.fspath(path)} is damaged: its description cannot be read."
            ) from None
