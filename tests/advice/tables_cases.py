"""Refusals of classification, regression and text recognition."""

from pathlib import Path

import numpy as np

from tests.advice.case import Case


def files(name, **contents):
    """``t_csv="a / b"`` writes t.csv with two lines."""

    def write():
        for key, content in contents.items():
            path = Path(".".join(key.replace("__", "/").rsplit("_", 1)))
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_text(content.replace(" / ", "\n") + "\n", encoding="utf-8")
            else:
                np.save(path, content)

    write.__name__ = name
    return write


CLASSIFY, REGRESS = "classification t.csv p.csv", "regression t.csv p.csv"
BINARY = "id,label / a,0 / b,1 / c,0 / d,1"
CONFIDENCE = files(
    "confidence", t_csv=BINARY, p_csv="id,pred,score / a,0,.9 / b,1,.9 / c,0,.8 / d,1,.8"
)
COPIED = files("copied", t_csv=BINARY, p_csv="id,label,mine / a,0,1 / b,1,1 / c,0,0 / d,1,1")
SHUFFLED = files("shuffled_ids", t_csv="id,value / 2,20 / 0,0 / 1,10", p_csv="0 / 10 / 20")
THOUSANDS = files(
    "thousands", t_csv="id,value / a,1200 / b,900", p_csv="id;value / a;1.200 / b;900"
)
UNLABELLED = files("unlabelled", t_csv="label / 0 / 1 / -1", p_csv="label / 0 / 1 / 1")
NUMERALS = files(
    "numerals", t_csv="label / 10 / 2 / 1", p_npy=np.eye(3)[[1, 2, 0]], c_txt="1 / 10 / 2"
)
NUMERAL_FOLDERS = files(
    "numeral_folders",
    t__0__a_png="",
    t__1__b_png="",
    t__10__c_png="",
    t__2__d_png="",
    p_csv="id,label / a,0 / b,1 / c,2 / d,2",
)
ONE_HOT = "id,cat,dog / a,1,0 / b,0,1"
LOGITS = files("logits", t_csv=BINARY, p_csv="id,score / a,-2 / b,.2 / c,-1 / d,3")
FOLD = files(
    "fold", t_csv="id,fold,x / a,1,1 / b,2,2 / c,1,3", p_csv="id,fold,x / a,1,3 / b,2,4 / c,1,5"
)
PATIENTS = files("patients", t_csv="patient,label / 7,0 / 8,1", p_csv="patient,label / 8,1 / 7,0")

CASES = [
    Case(
        files("class_and_confidence", t_csv="label / 0 / 1", p_csv="class,score / 0,.9 / 1,.8"),
        CLASSIFY,
        "not clear",
        "--prediction-column class --score-column score",
        {"top1": 1},
    ),
    Case(
        files("columns_of_indexes", t_csv="label / 0 / 1", p_csv="p0,p1 / .9,.1 / .2,.8"),
        CLASSIFY,
        "class indexes",
        "--prediction-column p0,p1",
        {"top1": 1},
    ),
    Case(
        files(
            "row_numbers",
            t_csv="n,name,label / 1,a,0 / 2,b,1",
            p_csv="n,name,label / 1,b,1 / 2,a,0",
        ),
        CLASSIFY,
        "different orders",
        "--id-column name",
        {"top1": 1},
    ),
    Case(
        files(
            "repeated_names",
            t_csv="name,value / a,1 / a,2 / b,3",
            p_csv="name,value / b,3 / a,1 / a,2",
        ),
        REGRESS,
        "different orders",
        "sort both in the same way",
        {"MAE": 0},
        files("", p_csv="name,value / a,1 / a,2 / b,3"),
    ),
    Case(
        files("minus_one", t_csv="label" + " / 0 / 1" * 5, p_csv="label" + " / -1 / 1" * 5),
        CLASSIFY,
        "negative label",
        "Use the same label in both",
        {"top1": 1},
        files("", p_csv="label" + " / 0 / 1" * 5),
    ),
    Case(
        CONFIDENCE,
        CLASSIFY,
        "not clear",
        "--prediction-column pred --score-column score",
        {"top1": 1, "ECE": 0.15},
    ),
    Case(COPIED, CLASSIFY, "equals the ground truth", "--prediction-column mine", {"top1": 0.75}),
    Case(COPIED, CLASSIFY, "equals the ground truth", "--prediction-column label", {"top1": 1}),
    Case(
        files(
            "copied_beside_probability",
            t_csv=BINARY,
            p_csv="id,label,prob / a,0,.7 / b,1,.9 / c,0,.1 / d,1,.8",
        ),
        CLASSIFY,
        "equals the ground truth",
        "--prediction-column prob",
        {"top1": 0.75},
    ),
    Case(
        files(
            "label_and_score",
            t_csv=BINARY,
            p_csv="id,label,score / a,0,.7 / b,1,.9 / c,0,.1 / d,1,.8",
        ),
        CLASSIFY,
        "not clear",
        "--prediction-column score",
        {"top1": 0.75},
    ),
    Case(
        files(
            "label_and_classes",
            t_csv="label / cat / dog",
            p_csv="label,cat,dog / cat,.2,.8 / dog,.1,.9",
        ),
        CLASSIFY,
        "not clear",
        "--prediction-column cat,dog",
        {"top1": 0.5},
    ),
    Case(
        files("pred_against_scores", t_csv="label / 0 / 1", p_csv="0,1,pred / .6,.4,0 / .6,.4,1"),
        CLASSIFY,
        "highest",
        "--prediction-column pred",
        {"top1": 1},
    ),
    Case(
        files(
            "loss_beside_scores",
            t_csv="label / cat / dog",
            p_csv="cat,dog,time / .6,.4,7.5 / .3,.7,2.5",
        ),
        CLASSIFY,
        "never a true label",
        "--prediction-column cat,dog",
        {"top1": 1},
    ),
    Case(SHUFFLED, REGRESS, "out of order", "--join-by id", {"MAE": 0}),
    Case(SHUFFLED, REGRESS, "out of order", "--join-by position", {"MAE": 40 / 3}),
    Case(PATIENTS, CLASSIFY, "different orders", "--id-column patient", {"top1": 1}),
    Case(PATIENTS, CLASSIFY, "different orders", "--join-by position", {"top1": 0}),
    Case(
        files(
            "numbered_outputs",
            t_csv="patient,age / 1,30 / 2,40 / 3,50",
            p_csv="patient,age / 3,52 / 2,42 / 1,32",
        ),
        REGRESS,
        "number the rows",
        "--id-column patient",
        {"MAE": 2},
    ),
    Case(FOLD, REGRESS, "same on both sides", "--truth-column x", {"MAE": 2}),
    Case(FOLD, REGRESS, "same on both sides", "--truth-column fold,x", {"MAE": 1}),
    Case(THOUSANDS, REGRESS, "thousands", "--decimal comma", {"MAE": 0}),
    Case(THOUSANDS, REGRESS, "thousands", "--decimal point", {"MAE": 599.4}),
    Case(UNLABELLED, CLASSIFY, "no label", "--ignore=-1", {"top1": 1, "precision": 1}),
    Case(UNLABELLED, CLASSIFY, "no label", "--ignore none", {"top1": 2 / 3}),
    Case(
        files("unlabelled_scores", t_csv="label / 0 / 1 / -100", p_npy=np.eye(2)[[0, 1, 1]]),
        "classification t.csv p.npy",
        "no column",
        "--ignore=-100",
        {"top1": 1},
    ),
    Case(
        NUMERALS,
        "classification t.csv p.npy --classes c.txt",
        "names or indexes",
        "--numerals names",
        {"top1": 1},
    ),
    Case(
        NUMERAL_FOLDERS,
        "classification t p.csv",
        "names or indexes",
        "--numerals indexes",
        {"recall": 0.75, "precision": 5 / 6},
    ),
    Case(LOGITS, CLASSIFY, "logits", "--threshold 0", {"top1": 1}),
    Case(LOGITS, CLASSIFY, "logits", "--metrics AUROC,AP", {"AUROC": 1}),
    Case(
        files("log_probabilities", t_csv=BINARY, p_csv="id,score / a,-2 / b,-.2 / c,-1 / d,-.1"),
        CLASSIFY,
        "logits",
        "--threshold=-0.693147",
        {"top1": 1},
    ),
    Case(
        files("one_hot_threshold", t_csv=ONE_HOT, p_csv="id,cat,dog / a,.6,.4 / b,.1,.9"),
        f"{CLASSIFY} --threshold 0.3",
        "no threshold",
        "--multi-label",
        {"precision": 0.75},
    ),
    Case(
        files("one_hot_flags", t_csv=ONE_HOT, p_csv="id,cat,dog / a,0,0 / b,0,1"),
        CLASSIFY,
        "no 1",
        "--multi-label",
        {"recall": 0.5},
    ),
    Case(
        files("from_one", t_csv="label" + " / 0 / 1 / 2" * 4, p_csv="label" + " / 1 / 2 / 3" * 4),
        CLASSIFY,
        "count from 0",
        "Subtract 1 from each predicted label",
        {"top1": 1},
        files("", p_csv="label" + " / 0 / 1 / 2" * 4),
    ),
    Case(
        files("two_logits", t_csv="label / 0 / 1", p_npy=[[3.0, 1], [-3, -1]]),
        "classification t.csv p.npy --positive 1",
        "logit alone",
        "Take the softmax",
        {"top1": 1},
        files("", p_npy=[[0.88, 0.12], [0.12, 0.88]]),
    ),
    Case(
        files("title_from_pandas", t_csv="0 / 1.5 / 2.5", p_csv="0 / 2.5 / 3.5"),
        REGRESS,
        "starts with 0",
        "If it is a title, remove it",
        {"MAE": 1},
        files("", t_csv="1.5 / 2.5", p_csv="2.5 / 3.5"),
    ),
    Case(
        files("same_stem", t__cat__1_png="", t__dog__1_png="", p_csv="id,label / 1.png,cat"),
        "classification t p.csv",
        "several images",
        "with the same folders",
        {"top1": 1},
        files("", p_csv="id,label / dog/1,dog / cat/1,cat"),
    ),
    Case(
        files("copied_text", t_csv="id,text / a,on", p_csv="id,text,ocr / a,on,in"),
        "text-recognition t.csv p.csv",
        "equals the ground truth",
        "--prediction-column ocr",
        {"CER": 0.5},
    ),
]
