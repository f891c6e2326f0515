"""Records of an image that was evaluated twice, because a distributed sampler pads its shards.

D-FINE and its forks drop the repeated ids from ``imgIds``, but keep the repeated records.
"""

from collections.abc import Sequence

from snellen.coco_engine.settings import CocoId, Entry, EvaluationSettings, scored_categories


def without_repeated_images(
    records: Sequence[Entry | None], settings: EvaluationSettings
) -> Sequence[Entry | None]:
    """The records with one column for each of ``imgIds``. The first of an image's columns stays."""
    row_count = len(scored_categories(settings)) * len(settings.areaRng)
    expected_count = row_count * len(settings.imgIds)
    if len(records) == expected_count:
        return records
    if len(records) < expected_count or row_count == 0 or len(records) % row_count != 0:
        raise ValueError(
            f"_evalImgs_cpp has {len(records):,} records, but the categories, size ranges and"
            f" images of _paramsEval need {expected_count:,}."
        )
    column_count = len(records) // row_count
    column_of_image: dict[CocoId, int] = {}
    for column in range(column_count):
        for record in records[column::column_count]:
            if record is not None:
                column_of_image.setdefault(record["image_id"], column)
                break
    columns = [column_of_image.get(image) for image in settings.imgIds]
    return [
        None if column is None else records[row_start + column]
        for row_start in range(0, len(records), column_count)
        for column in columns
    ]
