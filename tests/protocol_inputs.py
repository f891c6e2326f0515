"""Small inputs for ``test_every_protocol.py``. They use no random generator, which could change."""

import numpy as np


def noise(shape, seed):
    """Numbers from 0 to 1 that look random, by exact integer arithmetic."""
    places = np.arange(np.prod(shape), dtype=np.int64) + 7919 * seed
    return (places * places % 65521 * 40503 % 65521 / 65521).reshape(shape)


def organs():
    """Two volumes of two labels. The second label is predicted a voxel too deep, and grown."""
    truth, predicted = np.zeros((2, 2, 12, 14, 10), np.uint8)
    truth[0, 1:6, 2:9, 2:7], predicted[0, 2:8, 2:8, 2:7] = 1, 1
    truth[0, 8:11, 9:13, 1:4], predicted[0, 8:11, 8:13, 2:7] = 2, 2
    truth[1, 3:9, 3:7, 3:8], predicted[1, 3:9, 4:7, 1:8] = 1, 1
    truth[1, 1:3, 9:12, 5:9], predicted[1, 1:5, 9:13, 5:8] = 2, 2
    predicted[1, 10, 1:3, 8] = 1  # an island, which sets the largest distances
    return list(truth), list(predicted)


def organs_with_an_invented_label():
    """The second truth lacks label 2, which is still predicted."""
    truth, predicted = organs()
    truth[1][truth[1] == 2] = 0
    return truth, predicted


def scenes(labels):
    """Two label maps in blocks, with a quarter of the pixels predicted at random."""
    labels = np.array(labels, np.uint8)
    truth = labels[(noise((2, 4, 5), 1) * len(labels)).astype(int)].repeat(3, 1).repeat(3, 2)
    guesses = labels[1:][(noise(truth.shape, 2) * (len(labels) - 1)).astype(int)]
    is_guessed = (noise(truth.shape, 3) < 0.25) | (truth == labels[0])  # the first is ignored
    return list(truth), list(np.where(is_guessed, guesses, truth))


def photographs():
    truth = (noise((2, 24, 28, 3), 4) * 256).astype(np.uint8)
    restored = (0.8 * truth + 60 * noise(truth.shape, 5)).clip(0, 255).astype(np.uint8)
    return list(truth), list(restored)


def salient_objects():
    """Maps of many grey levels, on which the two references' thresholds differ."""
    truth = np.zeros((2, 24, 30), bool)
    truth[0, 4:12, 6:18] = truth[1, 10:22, 2:10] = True
    maps = (100 * truth + 156 * noise(truth.shape, 6)).astype(np.uint8)
    maps[:, 0, 0], maps[:, 11, 8] = 0, 255
    return list(truth), list(maps)


def _word(left, right, row, text="word"):
    top, bottom = 40 * row, 40 * row + 20
    return {"points": [[left, top], [right, top], [right, bottom], [left, bottom]], "text": text}


def split_word():
    """One word found in three pieces, beside one that is found whole and one that is missed."""
    truth = [_word(0, 120, 0), _word(0, 100, 1), _word(0, 100, 2)]
    return [truth], [[_word(0, 40, 0), _word(42, 80, 0), _word(82, 120, 0), _word(4, 100, 1)]]


def merged_words():
    """Three words found as one, a false word, and a prediction on a region to ignore."""
    truth = [_word(0, 40, 0), _word(45, 90, 0), _word(95, 140, 0), _word(0, 80, 1, "#")]
    return [truth], [[_word(0, 140, 0), _word(5, 70, 1), _word(0, 50, 3)]]


def pieces_that_cover_too_little():
    """Two pieces cover 0.6 of a word, and one prediction is mostly the gap between two words."""
    truth = [_word(0, 100, 0), _word(0, 30, 1), _word(110, 140, 1), _word(0, 100, 2)]
    return [truth], [[_word(0, 30, 0), _word(70, 100, 0), _word(0, 140, 1), _word(0, 90, 2)]]


def readings():
    truth = ["Exit", "OPEN", "24-hour", "No.5", "cafe", "Stop!"]
    return truth, ["Exit", "open", "24hour", "no 5", "cate", "STOP!"]


def pages():
    truth = ["first line\nsecond  line", "one\n\ntwo three"]
    return truth, ["first line second\nlime", "one two\tthree four"]


def tiny_dinov2():
    """The weights of a network with two layers and two heads, as the hub names them."""
    width = 128
    shapes = {
        "embeddings.cls_token": (1, 1, width),
        "embeddings.mask_token": (1, width),
        "embeddings.position_embeddings": (1, 1 + 5 * 5, width),
    }
    layers = {"embeddings.patch_embeddings.projection": (width, 3, 14, 14), "layernorm": (width,)}
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            layers[f"{layer}.attention.{part}"] = (width, width)
        layers[f"{layer}.mlp.fc1"] = (4 * width, width)
        layers[f"{layer}.mlp.fc2"] = (width, 4 * width)
        for number in (1, 2):
            layers[f"{layer}.norm{number}"] = (width,)
            shapes[f"{layer}.layer_scale{number}.lambda1"] = (width,)
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    weights = {}
    for seed, (name, shape) in enumerate(shapes.items()):
        is_gain = len(shape) == 1 and not name.endswith("bias")
        values = noise(shape, seed) + 0.5 if is_gain else 0.3 * (noise(shape, seed) - 0.5)
        weights[name] = values.astype(np.float32)
    return weights


def nuclei():
    """Two maps of ids in blocks. The predictions are shifted, and some of their pixels are lost."""
    truth = (noise((2, 4, 5), 7) * 9).astype(np.uint8).repeat(5, 1).repeat(6, 2)
    predicted = np.roll(truth, (1, 1), (1, 2)) * (noise(truth.shape, 8) > 0.15)
    predicted[1, :, :8] = 9
    truth[:, 0, :10] = predicted[:, -1, :10] = range(10)  # Cellpose needs every id
    return list(truth), list(predicted)


def crossing_people():
    """Rows of one sequence, with a track for each class of MOT17 that matters, and a tracker's."""
    frames, ids = np.mgrid[1:13, 1:9].reshape(2, -1)
    classes = np.array([0, 1, 1, 1, 1, 2, 6, 7, 3])[ids]
    marks = (classes == 1) | (ids == 8)
    lefts = 100 + 30 * ids + np.where(ids % 2, 6, -6) * frames
    truth = np.c_[frames, ids, lefts, 200 + 9 * ids, np.tile([40, 90], (96, 1)), marks, classes]
    predicted = truth[:, :6] + np.c_[np.zeros((96, 2)), 16 * noise((96, 4), 9) - 8]
    predicted[:, 1] += 10 * (frames > 2 * ids)
    return truth, predicted[noise((96,), 10) > 0.1]
