"""The quick route for large CSV files gives just what the general reader does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snellen import InputError
from snellen.core.parallel.threads import Workers
from snellen.formats.objects import csv_boxes
from snellen.formats.objects.box_tables import reading
from snellen.formats.objects.request import ReadRequest
from snellen.formats.tables import csv_reader, plain_rows

pytestmark = pytest.mark.kernels
HEADER = "image,class,xmin,ymin,xmax,ymax,score"
IMAGES = st.sampled_from(["a.jpg", '"b, c.jpg"', "é.png", " d.jpg ", "7"])
CLASSES = st.sampled_from(["cat", '"cat"', "3", "traffic light"])
NUMBERS = st.floats(-1e9, 1e9).map(repr) | st.integers(-99, 99).map(str)
ROWS = st.lists(st.tuples(IMAGES, CLASSES, *[NUMBERS] * 5).map(list), min_size=1, max_size=12)
ODD_CELLS = ["", ".5", "+1", "01", "1e", "1/2", "nan", '"1"', '"a""b"', ' "x"', '"', "a\rb", "1,2"]


def read(path, smallest_quick_file):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_reader, "SMALLEST_LARGE_FILE", smallest_quick_file)
        patch.setattr(plain_rows, "BLOCK", 100)
        patch.setattr(plain_rows, "BLOCK_A_COLUMN", 1)
        try:
            found = csv_boxes.read_box_table(ReadRequest(path, True, "box", Workers(2)))
        except InputError as error:
            return str(error)
    keys = [(side.values, side.codes.tolist()) for side in (found.images, found.classes)]
    places = list(map(found.locate, range(len(found))))
    return keys, places, np.nan_to_num(found.boxes).tolist(), np.nan_to_num(found.scores).tolist()


@settings(max_examples=150, deadline=None)
@given(ROWS, st.sampled_from(["\n", "\r\n"]), st.none() | st.sampled_from(ODD_CELLS), st.data())
def test_both_routes_agree(tmp_path_factory, rows, line_end, odd_cell, data):
    if data.draw(st.booleans()):
        rows.insert(1, ["empty.jpg", *[""] * 6])
    if odd_cell is not None:
        data.draw(st.sampled_from(rows))[data.draw(st.integers(0, 6))] = odd_cell
    path = tmp_path_factory.getbasetemp() / "boxes.csv"
    path.write_bytes(line_end.join([HEADER, *map(",".join, rows)]).encode("utf-8-sig"))
    general = read(path, 1 << 30)
    with pytest.MonkeyPatch.context() as patch:
        if odd_cell is None:  # then the quick route must not give up
            patch.setattr(reading, "CsvTable", None)
        assert read(path, 0) == general
