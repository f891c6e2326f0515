"""The fields of COCO's records, and the columns that hold them (see ``records.Records``)."""

SCALARS = ("score", "area", "num_keypoints", "id", "iscrowd", "ignore")
FIELDS = ("image_id", "category_id", "bbox", "segmentation", "keypoints", *SCALARS)
ID_FIELDS = FIELDS[:2]
INEXACT = 1 << len(FIELDS)  # in ``present``: the columns cannot give the record back as it was
MISSPELT = INEXACT << 1  # also there: a key is a field's, but for letter case or separators
HAS_FILE_NAME = INEXACT << 2  # also there: a key is "file_name", however it is spelt
NAMED = -(2**62)  # an id stored as NAMED + i stands for names[i]
# An image's id, width and height are scanned as if they were these fields of a record.
IMAGE_KEYS = {"image_id": "id", "score": "width", "area": "height"}
PARTS = {
    "segmentation": ("mask_sizes", "strings", "string_lengths", "outlines", "outline_lengths"),
    "keypoints": ("points", "point_lengths"),
}
# The fields that are read, beside the ids, to score each kind of shape.
TRUE_FIELDS = {
    "box": ("bbox", "area", "iscrowd"),
    "mask": ("segmentation", "area", "iscrowd"),
    "keypoints": ("keypoints", "bbox", "area", "iscrowd", "num_keypoints"),
    "rotated": ("segmentation", "iscrowd"),
}
PREDICTED_FIELDS = {
    "box": ("bbox", "score"),
    "mask": ("segmentation", "score"),
    "keypoints": ("keypoints", "bbox", "score"),
    "rotated": ("segmentation", "score"),
}


def field_bits(*fields: str) -> int:
    """A set of fields as the bits that ``present`` and ``malformed`` use."""
    return sum(1 << FIELDS.index(field) for field in fields)


def columns_of(wanted: int) -> list[str]:
    """The names of the columns for a set of fields."""
    names = ["present", "malformed"]
    for position, field in enumerate(FIELDS):
        if wanted >> position & 1:
            names += PARTS.get(field, (field,))
    return names
