"""TIFF images and volumes. tifffile reads them; Pillow lends the codecs that it lacks."""

import io
import logging
import math
from typing import BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from snellen.core.arrays import Array
from snellen.core.errors import InputError
from snellen.formats.images.decoded import (
    MOST_INFLATION,
    Decoded,
    limit_pixels,
    limit_voxels,
    too_short,
)
from snellen.formats.images.orientation import ORIENTATION_TAG, as_displayed, valid_orientation

DEFLATE = {COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE}
FAX = {COMPRESSION(code) for code in (2, 3, 4)}  # whose names differ between releases of tifffile
JPEG = {COMPRESSION.OJPEG, COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY}
TIFFFILE_CODECS = DEFLATE | {
    COMPRESSION.NONE,
    COMPRESSION.LZMA,
}  # tifffile needs no help with these
PILLOW_CODECS = (
    TIFFFILE_CODECS | FAX | JPEG | {COMPRESSION.LZW, COMPRESSION.PACKBITS, COMPRESSION.ZSTD}
)
# The largest factor by which each codec's data can grow.
GROWTH: dict[int, int] = {COMPRESSION.NONE: 1, COMPRESSION.PACKBITS: 64, COMPRESSION.LZW: 4096}
GROWTH |= dict.fromkeys(DEFLATE, MOST_INFLATION)
OTHER_COLOUR_SPACES = (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB)
UNDOING = {6: 8, 8: 6}  # every other orientation undoes itself

# tifffile logs a fault and reads on. What would change the values is checked here instead.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def decode_tiff(content: bytes, name: str) -> Decoded:
    """Several pages are one volume. Overviews and thumbnails are left out."""
    try:
        with tifffile.TiffFile(io.BytesIO(content)) as file:
            return _decode(file, content, name)
    except (InputError, ValueError, OSError):
        raise
    except Exception as error:  # a damaged tag can have any type and length
        raise ValueError(f"its tags or its data are invalid ({error}).") from None


def tiff_size(file: BinaryIO) -> tuple[int, int, int]:
    """The first page's width, height and orientation."""
    file.seek(0)
    try:
        with tifffile.TiffFile(file) as tiff:
            page = tiff.pages.first
            return int(page.imagewidth), int(page.imagelength), _orientation(page)
    except Exception as error:  # a damaged tag can have any type and length
        raise ValueError(f"its tags are invalid ({error}).") from None


def _decode(file: tifffile.TiffFile, content: bytes, name: str) -> Decoded:
    every_page: list[TiffPage] = [page.aspage() for page in file.pages]
    if not every_page or not _chain_is_whole(file, content):
        raise ValueError("some of its pages are missing.")
    pages = [page for page in every_page if not page.is_reduced and not page.is_mask]
    pages = pages or every_page[:1]
    first = pages[0]
    rgba_images = math.ceil(first.samplesperpixel / 4)  # that would hold as many bands
    limit_pixels(first.imagewidth * first.imagelength * rgba_images, name)
    limit_voxels((len(pages), *first.shape), name)
    if any((page.shape, page.dtype) != (first.shape, first.dtype) for page in pages):
        cause = f"{name} has several pages, which differ in size or type."
        raise InputError(cause, "Save each as a file of its own.")
    for page in pages:
        _require_data(page, len(content))

    is_volume = len(pages) > 1 or first.imagedepth > 1 or _is_stack_behind_one_page(file)
    if _needs_pillow(first, file.byteorder):
        values = _decode_with_pillow(content, pages)
    else:
        values = _decode_with_tifffile(file, pages, is_volume, name)
    if is_volume:
        values = _as_volume(values, file, first)
    elif values.ndim == 3 and values.shape[2] == 1:
        values = values[:, :, 0]
    return _as_decoded(values, first, is_volume, bool(file.is_shaped))


def _chain_is_whole(file: tifffile.TiffFile, content: bytes) -> bool:
    """The last page links to no other, unless the file was cut off."""
    start = file.pages.next_page_offset
    link = content[start : start + file.tiff.offsetsize] if start else b""
    return not any(link)


def _is_stack_behind_one_page(file: tifffile.TiffFile) -> bool:
    """ImageJ lists only the first page of a large stack, and tifffile may do so too."""
    if not (file.is_imagej or file.is_shaped):
        return False
    return bool(file.series[0].size > file.pages.first.size)


def _require_data(page: TiffPage, file_size: int) -> None:
    """tifffile would fill missing strips with zeros."""
    if page.dtype is None or page.dtype.kind not in "biuf" or not page.size:
        raise ValueError(f"its samples of {page.bitspersample} bits are of no known real type.")
    claimed = page.size * page.bitspersample // 8
    places = list(zip(page.dataoffsets, page.databytecounts, strict=True))
    if len(places) < math.prod(page.chunked):
        raise too_short(claimed)
    if any(offset + count > file_size for offset, count in places):
        raise too_short(claimed)
    is_sparse = (0, 0) in places and page.is_tiled  # GDAL may leave out empty tiles
    if is_sparse or page.compression not in GROWTH or page.is_subsampled:
        return
    stored = min(sum(page.databytecounts), file_size)
    if claimed > GROWTH[page.compression] * stored or 0 in page.databytecounts:
        raise too_short(claimed)


def _needs_pillow(page: TiffPage, byte_order: str) -> bool:
    """Decided by the file alone, so that every install gives the same values."""
    if page.photometric in OTHER_COLOUR_SPACES:
        return True
    needs_no_help = page.compression in TIFFFILE_CODECS and page.predictor in (1, 2)
    if needs_no_help and page.bitspersample in (1, 8, 16, 32, 64):
        return False
    if page.compression not in PILLOW_CODECS or page.imagedepth > 1:
        return False
    if page.samplesperpixel == 1 and page.dtype is not None:
        if page.dtype.kind in "bu" and page.bitspersample <= 16:
            return True
        return byte_order == "<" and page.dtype.name in ("int16", "int32", "uint32", "float32")
    is_plain = page.extrasamples in ((), (EXTRASAMPLE.UNASSALPHA,))
    colours = 3 if page.photometric == PHOTOMETRIC.RGB else 1
    has_known_bands = page.samplesperpixel == colours + len(page.extrasamples)
    return bool(page.dtype == np.uint8 and is_plain and has_known_bands)


def _decode_with_pillow(content: bytes, pages: list[TiffPage]) -> Array:
    """The stored values: Pillow's turning, inverting and stretching are undone."""
    from PIL import Image

    planes = []
    with Image.open(io.BytesIO(content), formats=["TIFF"]) as image:
        for page in pages:
            image.seek(page.index)
            if page.photometric in OTHER_COLOUR_SPACES:
                plane = np.asarray(image.convert("RGB"))
            else:
                plane = np.asarray(image.convert("L") if image.mode == "1" else image)
            if page.photometric == PHOTOMETRIC.MINISWHITE and page.bitspersample <= 8:
                plane = 255 - plane
            if page.bitspersample < 8 and image.mode != "P":
                plane = plane >> (8 - page.bitspersample)
            orientation = _orientation(page)
            plane = as_displayed(plane, UNDOING.get(orientation, orientation))
            planes.append(plane.astype(page.dtype))
    return np.stack(planes) if len(planes) > 1 else planes[0]


def _decode_with_tifffile(
    file: tifffile.TiffFile, pages: list[TiffPage], is_volume: bool, name: str
) -> Array:
    first = pages[0]
    if is_volume and len(pages) == 1 and first.imagedepth == 1:
        series = file.series[0]
        limit_voxels(series.shape, name)
        if series.nbytes > file.filehandle.size:
            raise too_short(series.nbytes)
        return np.asarray(series.asarray()).reshape(-1, *first.shape)
    try:
        planes = [page.asarray(maxworkers=1) for page in pages]
    except (ValueError, ImportError, NotImplementedError) as error:
        if "imagecodecs" not in str(error):
            raise
        cause = f"{name} is a TIFF whose compression or bit depth needs an optional package."
        raise InputError(cause, "Install it: pip install 'snellen[tiff]'") from None
    if "S" in first.axes:
        planes = [np.moveaxis(plane, first.axes.index("S"), -1) for plane in planes]
    return np.stack(planes) if len(planes) > 1 else np.asarray(planes[0])


def _as_volume(values: Array, file: tifffile.TiffFile, first: TiffPage) -> Array:
    """Pages x height x width (x bands). Pages that run over several axes keep them."""
    if file.is_shaped or file.is_imagej or file.is_ome:
        series = file.series[0]
        leading = [length for length in series.shape[: -first.ndim] if length > 1]
        if len(leading) > 1 and series.size == values.size:
            return values.reshape(*leading, *values.shape[1:])
    return values


def _orientation(page: TiffPage) -> int:
    return valid_orientation(page.tags.valueof(ORIENTATION_TAG))


def _as_decoded(values: Array, page: TiffPage, is_volume: bool, is_saved_array: bool) -> Decoded:
    if page.planarconfig == PLANARCONFIG.SEPARATE:
        may_be_volume = is_saved_array and page.samplesperpixel > 1 and not is_volume
    else:
        may_be_volume = False
    white_is_zero = page.photometric == PHOTOMETRIC.MINISWHITE
    if white_is_zero and page.bitspersample == 1:
        # tifffile marks every array of bool so. Those who write fax codecs mean it.
        white_is_zero = False
        if page.compression in FAX:
            values = ~values
    colormap = page.colormap if page.photometric == PHOTOMETRIC.PALETTE else None
    is_palette = colormap is not None
    alphas = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    ends_in_alpha = bool(page.extrasamples) and page.extrasamples[-1] in alphas
    return Decoded(
        values.view(np.uint8) if is_palette and values.dtype == bool else values,
        bits=page.bitspersample if page.bitspersample < 8 and not is_palette else 0,
        palette=None if colormap is None else _palette(colormap),
        has_alpha=page.samplesperpixel in (2, 4) and ends_in_alpha,
        white_is_zero=white_is_zero,
        lossy="a JPEG-compressed TIFF" if page.compression in JPEG else "",
        orientation=1 if is_volume else _orientation(page),
        is_volume=is_volume,
        has_bands=page.samplesperpixel > 1,
        may_be_volume=may_be_volume,
    )


def _palette(colormap: Array) -> Array:
    """TIFF's colours have 16 bits, though some writers store 8."""
    colours = colormap.T
    return np.asarray(colours >> 8 if colours.max() > 255 else colours, np.uint8)
