"""NIfTI, NRRD and MetaImage volumes, with their voxels' spacing and their placement."""

import gzip
import math
import os
from typing import Any, NamedTuple

import numpy as np

from snellen.core.arrays import Array, Floats, as_array
from snellen.core.errors import InputError
from snellen.formats.folders import ending_of
from snellen.formats.images.decoded import MOST_INFLATION, data_file_of, limit_voxels, too_short
from snellen.formats.npy import fill

NIFTI_MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
NRRD_MILLIMETRES = {"m": 1000.0, "cm": 10.0, "um": 0.001, "microns": 0.001, "nm": 1e-6}
LPS = (-1, -1, 1)  # the signs that turn left, posterior, superior into right, anterior, superior
NRRD_SIGNS = {
    "right-anterior-superior": (1, 1, 1),
    "ras": (1, 1, 1),
    "left-anterior-superior": (-1, 1, 1),
    "las": (-1, 1, 1),
}
MOST_SPARE_BYTES = 1 << 24  # after a NIfTI's voxels


class Volume(NamedTuple):
    """Axes are in the header's order."""

    values: Array
    spacing: tuple[float, ...] | None
    directions: Floats | None  # see ``Picture``
    is_rescaled: bool = False


def read_volume(path: str) -> Volume:
    """Damage is a ValueError or an OSError."""
    ending = ending_of(path)
    if ending in (".nii", ".nii.gz"):
        volume = _read_nifti(path)
    elif ending in (".mha", ".mhd"):
        volume = _read_metaimage_volume(path)
    else:
        volume = _read_nrrd(path)
    values = as_array(volume.values, path)
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.ndim == 4 and values.shape[3] == 1:
        values = values[:, :, :, 0]
    spacing = None if volume.spacing is None else volume.spacing[: values.ndim]
    return volume._replace(values=values, spacing=spacing)


def _directions(steps: Floats, origin: Floats, signs: tuple[int, ...]) -> Floats | None:
    """Three unit vectors and the origin, from each axis's step. A plane's third is its normal."""
    axes, dimensions = steps.shape
    if axes not in (2, 3) or dimensions not in (2, 3) or origin.shape != (dimensions,):
        return None
    directions = np.zeros((4, 3))
    directions[:axes, :dimensions] = steps
    directions[3, :dimensions] = origin
    directions *= signs
    if axes == 2:
        directions[2] = np.cross(directions[0], directions[1])
    lengths = np.linalg.norm(directions[:3], axis=1, keepdims=True)
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        return None
    directions[:3] /= lengths
    return directions


def _read_nifti(path: str) -> Volume:
    import nibabel
    from nibabel.filebasedimages import ImageFileError
    from nibabel.spatialimages import HeaderDataError
    from nibabel.volumeutils import apply_read_scaling

    try:
        image: Any = nibabel.load(path, mmap=False)
        header = image.header
        unit = NIFTI_MILLIMETRES.get(header.get_xyzt_units()[0], 1)
    except (ImageFileError, HeaderDataError, KeyError, AttributeError, OverflowError) as error:
        raise ValueError(f"its header is invalid: {error}.") from None
    limit_voxels(image.shape, path)
    proxy = image.dataobj
    stored = _nifti_voxels(path, proxy.offset, proxy.shape, proxy.dtype)
    values = apply_read_scaling(stored, np.float64(proxy.slope), np.float64(proxy.inter))
    spacing = np.array(header.get_zooms(), np.float64) * unit
    directions = None
    if header["qform_code"] or header["sform_code"]:
        placement = image.affine[:3].T * unit
        directions = _directions(placement[: min(stored.ndim, 3)], placement[3], (1, 1, 1))
    is_rescaled = stored.dtype.kind in "iu" and values.dtype.kind == "f"
    return Volume(values, tuple(spacing.tolist()), directions, is_rescaled)


def _nifti_voxels(path: str, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """nibabel would fill memory for all that the header claims, and stop before gzip's checksum."""
    if min(shape, default=0) <= 0:
        raise ValueError(f"its header gives the shape {list(shape)}.")
    length = math.prod(shape) * dtype.itemsize
    is_compressed = ending_of(path) == ".nii.gz"
    if offset + length > os.path.getsize(path) * (MOST_INFLATION if is_compressed else 1):
        raise too_short(length)
    content = np.empty(length, np.uint8)
    with gzip.open(path) if is_compressed else open(path, "rb") as file:
        file.seek(offset)
        if fill(content, file) != length:
            raise too_short(length)
        if is_compressed and len(file.read(MOST_SPARE_BYTES)) == MOST_SPARE_BYTES:
            raise ValueError("it holds far more values than its header gives.")
    return np.ndarray(shape, dtype, content, order="F")


def _read_nrrd(path: str) -> Volume:
    import nrrd

    try:
        with open(path, "rb") as file:
            header = nrrd.read_header(file)
            limit_voxels(header["sizes"], path)
            for field in ("data file", "datafile"):
                if field in header:
                    header[field] = os.path.abspath(data_file_of(path, header[field]))
            values = nrrd.read_data(header, file, path)
    except (nrrd.errors.NRRDError, StopIteration, LookupError, TypeError) as error:
        raise ValueError(error) from None
    if "space directions" not in header:
        spacing = header.get("spacings")
        return Volume(values, None if spacing is None else tuple(spacing.tolist()), None)
    units = header.get("space units") or ["mm"]
    unit = NRRD_MILLIMETRES.get(units[0], 1)
    steps = np.array(header["space directions"], np.float64) * unit
    origin = header.get("space origin", np.full(steps.shape[1], np.nan)) * unit
    signs = NRRD_SIGNS.get(str(header.get("space")).lower(), LPS)  # as ITK takes any other space
    spacing = np.linalg.norm(steps, axis=1)
    directions = _directions(steps[~np.isnan(spacing)], origin, signs)
    return Volume(values, tuple(spacing.tolist()), directions)


def _read_metaimage_volume(path: str) -> Volume:
    from snellen.formats.images.metaimage import read_metaimage

    image = read_metaimage(path)
    directions = _directions(image.steps, image.origin, LPS) if image.is_placed else None
    if image.values.ndim > len(image.spacing):
        cause = f"{path} has {image.values.shape[0]} values for each voxel, not one label."
        raise InputError(cause, "Save one label for each voxel.")
    return Volume(image.values, image.spacing, directions)
