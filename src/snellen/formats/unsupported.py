"""Name the format of a sound file that a task does not read, so that it is not called damaged."""

import os

from snellen.core.errors import InputError
from snellen.formats.folders import ending_of
from snellen.formats.source import FilePath

FORMAT_NAMES = {
    ".arrow": "an Arrow file",
    ".avif": "an AVIF image",
    ".bmp": "a BMP image",
    ".csv": "a CSV table",
    ".dcm": "a DICOM file",
    ".exr": "an OpenEXR image",
    ".feather": "a Feather table",
    ".gif": "a GIF image",
    ".gz": "a gzip file",
    ".h5": "an HDF5 file",
    ".hdf5": "an HDF5 file",
    ".hdr": "an Analyze or Radiance file",
    ".heic": "a HEIC image",
    ".img": "an Analyze volume",
    ".jp2": "a JPEG 2000 image",
    ".jpeg": "a JPEG image",
    ".jpg": "a JPEG image",
    ".json": "a JSON file",
    ".jsonl": "a JSON Lines file",
    ".jxl": "a JPEG XL image",
    ".mat": "a MATLAB file",
    ".mgz": "a FreeSurfer volume",
    ".mha": "a MetaImage volume",
    ".mhd": "a MetaImage volume",
    ".mnc": "a MINC volume",
    ".mp4": "a video",
    ".nhdr": "an NRRD volume",
    ".nii": "a NIfTI volume",
    ".nii.gz": "a NIfTI volume",
    ".npy": "a NumPy array",
    ".npz": "a NumPy archive",
    ".nrrd": "an NRRD volume",
    ".ods": "an OpenDocument workbook",
    ".parquet": "a Parquet table",
    ".pdf": "a PDF document",
    ".pfm": "a PFM image",
    ".pgm": "a PGM image",
    ".pickle": "a pickle",
    ".pkl": "a pickle",
    ".png": "a PNG image",
    ".ppm": "a PPM image",
    ".pt": "a PyTorch file",
    ".pth": "a PyTorch file",
    ".safetensors": "a safetensors file",
    ".tar": "a tar archive",
    ".tfrecord": "a TFRecord file",
    ".tif": "a TIFF image",
    ".tiff": "a TIFF image",
    ".webp": "a WebP image",
    ".xls": "an Excel workbook",
    ".xlsx": "an Excel workbook",
    ".xml": "an XML file",
    ".yaml": "a YAML file",
    ".yml": "a YAML file",
    ".zip": "a zip archive",
}
# Of those, the ones that hold a picture or a volume.
PICTURE_ENDINGS = frozenset(
    ending
    for ending, name in FORMAT_NAMES.items()
    if name.endswith((" image", " volume"))
    or ending in (".dcm", ".h5", ".mat", ".npy", ".npz", ".pt")
)


def unsupported(path: FilePath, supported: str, kind: str | None = None) -> InputError:
    """The error for a format that is not read. ``supported`` lists those that are.

    ``kind`` names the format where its extension does not, as in "a LabelMe file".
    """
    kind = kind or FORMAT_NAMES.get(ending_of(path), "in a format")
    return InputError(
        f"{os.fspath(path)} is {kind}, which is not read here.",
        f"The supported formats are: {supported}.",
    )
