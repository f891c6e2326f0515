"""Whatever the drop-in hands out shows its content to any reader, or makes that reader fail."""

import copy
import gc
import json
import marshal
import pickle
import weakref
from collections import defaultdict

import numpy as np
import pytest

import snellen.pycocotools as ours
from tests.detection.generated import random_coco
from tests.dropin.both import indexed, scored

pytestmark = pytest.mark.kernels


def as_list(value):
    return value.tolist()


def library(name):
    return pytest.importorskip(name)


READERS = {
    "len": len,
    "bool": bool,
    "list": list,
    "repr": repr,
    "dict": dict,
    "unpacking": lambda record: {**record},
    "keywords": lambda record: dict(**record),
    "union": lambda record: {} | record,
    "copy": lambda record: record.copy(),
    "copy.copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda record: pickle.loads(pickle.dumps(record)),
    "json": lambda record: json.dumps(record, default=as_list),
    "indented json": lambda record: json.dumps(record, default=as_list, indent=1),
    "msgpack": lambda record: library("msgpack").packb(record, default=as_list),
    "DataFrame": lambda record: library("pandas").DataFrame([record]).to_dict("records"),
    "Series": lambda record: library("pandas").Series(record).to_dict(),
}
# These read a dictionary's storage, and never call its methods.
STORAGE_READERS = {
    "marshal": marshal.dumps,
    "dict.items": lambda record: str(dict.items(record)),
    "orjson": lambda record: library("orjson").dumps(record, default=as_list),
    "orjson, as text": lambda record: library("orjson").dumps(record, default=str),
    "orjson, as null": lambda record: library("orjson").dumps(record, default=lambda _: None),
    "ujson": lambda record: library("ujson").dumps(record, default=as_list),
    "ujson, as null": lambda record: library("ujson").dumps(record, default=lambda _: None),
    "msgspec": lambda record: library("msgspec").json.encode(record, enc_hook=as_list),
}


def unread_record(origin):
    truth, results = random_coco(1)
    if origin == "evaluateImg":
        truth["annotations"] = []
    coco = indexed(ours, truth)
    evaluator = scored(ours, coco, coco.loadRes(results), "bbox")
    if origin == "evaluateImg":
        place = results[0]["image_id"], results[0]["category_id"]
        return evaluator.evaluateImg(*place, [0, 1e10], 100)
    return next(record for record in evaluator.evalImgs if record is not None)


origins = pytest.mark.parametrize("origin", ["evalImgs", "evaluateImg"])


@origins
@pytest.mark.parametrize("reader", READERS)
def test_a_record_shows_its_content(origin, reader):
    read = READERS[reader]
    plain = dict(unread_record(origin).items())
    assert len(plain) == 11
    assert repr(read(unread_record(origin))) == repr(read(plain))


@origins
@pytest.mark.parametrize("reader", STORAGE_READERS)
def test_a_reader_of_the_storage_fails_and_the_advice_works(origin, reader):
    read = STORAGE_READERS[reader]
    with pytest.raises((TypeError, ValueError, AttributeError, OverflowError)):
        read(unread_record(origin))
    written = read(dict(unread_record(origin)))
    assert "gtIgnore" in str(written)


def test_pandas_writes_a_column_of_records_or_fails():
    column = np.empty(1, object)
    column[0] = unread_record("evalImgs")
    with pytest.raises((OverflowError, ValueError)):
        library("pandas").Series(column).to_json()


def test_every_other_container_is_a_built_in_one(saved):
    truth, results = random_coco(1)
    coco = ours.COCO(saved("t.json", truth))
    found = coco.loadRes(saved("r.json", results))
    evaluator = scored(ours, coco, found, "bbox")
    evaluator.accumulate()

    def types_in(value):
        if isinstance(value, dict):
            return {type(value)} | types_in(list(value.values()))
        if isinstance(value, list):
            return {type(value)}.union(*map(types_in, value))
        return set()

    names = "dataset", "anns", "imgs", "cats", "imgToAnns", "catToImgs"
    containers = [getattr(side, name) for side in (coco, found) for name in names]
    containers += [evaluator.ious, evaluator.eval, evaluator._gts, evaluator._dts]
    assert all(containers)
    assert types_in(containers) == {dict, defaultdict, list}
    assert type(evaluator.evalImgs) is list


@origins
def test_a_cycle_through_a_filled_record_is_collected(origin):
    class Marker:
        pass

    record, marker = unread_record(origin), Marker()
    assert not gc.is_tracked(record)
    record["cycle"] = [record, marker]
    survivor = weakref.ref(marker)
    del record, marker
    gc.collect()
    assert survivor() is None
