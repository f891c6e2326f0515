"""NIfTI and NRRD volumes, with their voxels' spacing and their axes' directions."""

import math
from typing import Any

import numpy as np

from snellen.core.arrays import Array, Floats, as_array
from snellen.formats.folders import ending_of

MOST_VOXELS = 2**31
MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
NRRD_SIGNS = {"left-posterior-superior": (-1, -1, 1), "left-anterior-superior": (-1, 1, 1)}
NRRD_SIGNS |= {"lps": (-1, -1, 1), "las": (-1, 1, 1)}


def read_volume(path: str) -> tuple[Array, tuple[float, ...] | None, Floats | None]:
    """Axes are in the header's order. Any fault is a ValueError or an OSError."""
    values, spacing, directions = (_nifti if ".nii" in ending_of(path) else _nrrd)(path)
    if values.ndim == 4 and values.shape[3] == 1:
        values = values[:, :, :, 0]
    if spacing is not None:
        spacing = tuple(map(float, spacing[: values.ndim]))
    if directions is not None and directions.shape == (4, 3) and directions[:3].any(axis=1).all():
        directions[:3] /= np.linalg.norm(directions[:3], axis=1, keepdims=True)
        return as_array(values, path), spacing, directions
    return as_array(values, path), spacing, None


def _limit(shape: Any) -> None:
    if math.prod(map(int, shape)) > MOST_VOXELS:
        raise ValueError(f"it has more voxels than the limit of {MOST_VOXELS:,}.")


def _nifti(path: str) -> tuple[Array, Any, Any]:
    import nibabel
    from nibabel.filebasedimages import ImageFileError
    from nibabel.spatialimages import HeaderDataError

    try:
        image: Any = nibabel.load(path, mmap=False)
        unit = MILLIMETRES.get(image.header.get_xyzt_units()[0], 1)
    except (ImageFileError, HeaderDataError, KeyError) as error:
        raise ValueError(f"its header is invalid: {error}.") from None
    _limit(image.shape)
    spacing = np.array(image.header.get_zooms(), np.float64) * unit
    return np.asarray(image.dataobj), spacing, image.affine[:3].T * unit


def _nrrd(path: str) -> tuple[Array, Any, Any]:
    import nrrd

    try:
        _limit(nrrd.read_header(path)["sizes"])
        values, header = nrrd.read(path)
    except (nrrd.errors.NRRDError, StopIteration, KeyError) as error:
        raise ValueError(error) from None
    if "space directions" not in header:
        return values, header.get("spacings"), None
    steps = np.array(header["space directions"], np.float64)
    signs = NRRD_SIGNS.get(str(header.get("space")).lower(), (1, 1, 1))
    origin = header.get("space origin", np.full(steps.shape[1], np.nan))
    return (
        values,
        np.linalg.norm(steps, axis=1),
        np.vstack([steps, origin]) * signs[: steps.shape[1]],
    )
