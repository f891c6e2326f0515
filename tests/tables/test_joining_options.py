"""Parts of a classification that were read under other input options."""

import numpy as np
import pytest

import snellen
from snellen import InputError
from snellen.classification import Evaluator, evaluate

ONE_HOT = np.eye(3, dtype=int)
MULTI_HOT = np.array([[1, 1, 0], [0, 1, 1], [0, 0, 1]])
SCORES = np.array([[0.7, 0.6, 0.1], [0.2, 0.4, 0.3], [0.1, 0.2, 0.9]])


def fed(truth, predictions, **options):
    evaluator = Evaluator(**options)
    evaluator.update(truth, predictions)
    return evaluator


def test_multi_label_does_not_spread_to_a_multi_class_part(tmp_path):
    plain = fed(ONE_HOT, SCORES)
    stated = fed(ONE_HOT[::-1], SCORES, multi_label=True)
    for one, other in ((plain, stated), (stated, plain), (Evaluator(), stated)):
        with pytest.raises(InputError, match="multi_label"):
            one.merge(other)
    stated.compute().save(tmp_path / "stated.run")
    with pytest.raises(InputError, match="multi_label"):
        snellen.merge(plain.compute(), tmp_path / "stated.run")
    assert plain.compute().metrics == evaluate(ONE_HOT, SCORES).metrics


@pytest.mark.parametrize("is_first_stated", [True, False])
def test_a_truth_that_is_plainly_multi_label_joins_either_way(is_first_stated):
    first = fed(ONE_HOT, SCORES, multi_label=is_first_stated)
    second = fed(MULTI_HOT, SCORES, multi_label=not is_first_stated)
    whole = evaluate(np.r_[ONE_HOT, MULTI_HOT], np.r_[SCORES, SCORES])
    assert snellen.merge(first.compute(), second.compute()).metrics == whole.metrics
    assert first.merge(second).compute().metrics == whole.metrics


@pytest.mark.filterwarnings("ignore::snellen.InputWarning")
def test_a_class_list_holds_whichever_part_has_it():
    truth, predictions, classes = [0, 0, 1, 1, 1], [0, 1, 1, 1, 0], ["cat", "dog", "fox"]
    whole = evaluate(truth, predictions, classes=classes)
    assert whole["F1"] == pytest.approx((1 / 2 + 2 / 3) / 2)  # the positive class alone has 2/3
    merged = Evaluator().merge(fed(truth, predictions, classes=classes)).compute()
    assert (merged.metrics, merged.signature) == (whole.metrics, whole.signature)
