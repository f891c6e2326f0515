"""Draw the figures of docs/choosing-a-metric.md: python -m tools.draw_metric_figures

The data is generated, and snellen computes every number that a figure shows.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy.ndimage import gaussian_filter

import snellen
from tools.figure_style import BLUE, GREY, ORANGE, new_figure, save


def poor_boxes() -> Figure:
    """Two models that find every object. One's boxes are tight, and the other's are loose."""
    boxes = np.array([[15, 20, 65, 90], [90, 35, 170, 85], [195, 15, 235, 65]], float)
    sizes = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    truth = {"boxes": boxes, "labels": [0, 0, 0]}
    figure = new_figure(3)
    shifts = {"Tight boxes": 0.02, "Loose boxes": 0.15}
    for axes, (title, shift) in zip(figure.subplots(1, 2), shifts.items(), strict=True):
        predicted = truth | {"boxes": boxes + shift * sizes, "scores": [0.9, 0.8, 0.7]}
        result = snellen.detection.evaluate([truth], [predicted])
        _draw_boxes(axes, boxes, facecolor="#d9dce1", label="ground truth")
        _draw_boxes(axes, predicted["boxes"], fill=False, color=BLUE, lw=2, label="prediction")
        axes.set(xlim=(0, 255), ylim=(110, 0), aspect="equal")
        _caption(axes, title, result, "AP50", "AP75", "AP")
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles[::3], labels[::3], loc="outside lower center", ncols=2, frameon=False)
    return figure


def small_classes() -> Figure:
    """A street, a model that misses its small classes, and one that misplaces the horizon."""
    sky, road, person, sign = range(4)
    truth = np.full((60, 90), road, np.uint8)
    truth[:28] = sky
    background = truth.copy()
    truth[32:48, 18:22] = truth[36:52, 52:56] = person
    truth[12:19, 70:77] = sign
    low_horizon = truth.copy()
    low_horizon[28:32] = sky
    figure = new_figure(2.7)
    pictures = {
        "Ground truth": truth,
        "Misses people and signs": background,
        "Misplaces the horizon": low_horizon,
    }
    colours = ListedColormap(["#cfe3f7", GREY, BLUE, ORANGE])
    for axes, (title, labels) in zip(figure.subplots(1, 3), pictures.items(), strict=True):
        axes.imshow(labels, cmap=colours, vmin=0, vmax=3, interpolation="nearest")
        metrics = [] if labels is truth else ["pixel_accuracy", "mIoU"]
        _caption(axes, title, snellen.semantic.evaluate(truth, labels), *metrics)
    return figure


def near_miss() -> Figure:
    """One object is found exactly. The prediction for the other shrinks a pixel at a time."""
    truth = np.repeat([[1, 2]], 100, axis=1)
    classes = np.ones_like(truth)
    void = 255

    def quality(width: int) -> float:
        predicted = np.dstack([classes, truth])
        predicted[:, 100 + width :] = void
        result = snellen.panoptic.evaluate([np.dstack([classes, truth])], [predicted], things=[1])
        return result["PQ"]

    figure = new_figure()
    axes = figure.subplots()
    unmatched, matched = np.arange(1, 51), np.arange(51, 101)
    for widths in (unmatched, matched):
        axes.plot(widths / 100, [quality(width) for width in widths], color=BLUE, lw=2)
    for width, text, offset in (
        (0, "not predicted: one FN", (8, 6)),
        (49, "near miss: one FN and one FP", (10, -4)),
        (51, "just matched", (-150, -2)),
    ):
        point = width / 100, quality(width)
        axes.plot(*point, "o", color=ORANGE)
        axes.annotate(f"{text}, PQ {point[1]:.2f}", point, offset, textcoords="offset points")
    axes.set(xlabel="IoU of the prediction for the second object", ylabel="PQ", ylim=(0.4, 1.02))
    return figure


def blur() -> Figure:
    """A textured disc, its blurred copy, and a copy with another sample of the same texture."""
    rng = np.random.default_rng(0)
    rows, columns = np.ogrid[:128, :160]
    scene = np.where(np.hypot(rows - 64, columns - 80) < 46, 0.65, 0.35)

    def textured() -> np.ndarray:
        grain = gaussian_filter(rng.normal(size=scene.shape), (2.5, 0.6))
        return (scene + 0.1 * grain / grain.std()).clip(0, 1)

    original = textured()
    pictures = {
        "Original": original,
        "Blurred": gaussian_filter(original, 3),
        "Sharp, with other grain": textured(),
    }
    figure = new_figure(3)
    for axes, (title, picture) in zip(figure.subplots(1, 3), pictures.items(), strict=True):
        axes.imshow(picture, cmap="gray", vmin=0, vmax=1)
        metrics = [] if picture is original else ["PSNR", "SSIM"]
        result = snellen.restoration.evaluate(original, picture, data_range=1)
        _caption(axes, title, result, *metrics)
    return figure


def sample_count() -> Figure:
    """Both sets come from one distribution, so the true distance is 0."""
    real, generated = np.random.default_rng(0).normal(size=(2, 5000, 128))
    counts = [200, 500, 1000, 2000, 5000]
    results = [snellen.generation.evaluate(real[:count], generated[:count]) for count in counts]
    figure = new_figure()
    axes = figure.subplots()
    distances = [result["FID"] for result in results]
    axes.plot(counts, distances, "o-", color=BLUE, lw=2, label="FID")
    kernel_distances = [100 * result["KID"] for result in results]
    axes.plot(counts, kernel_distances, "s-", color=ORANGE, lw=2, label="KID × 100")  # noqa: RUF001
    for point in zip(counts, distances, strict=True):
        axes.annotate(f"{point[1]:.1f}", point, (6, 6), textcoords="offset points")
    axes.set(xscale="log", xlabel="images in each set", ylabel="distance")
    axes.set_xticks(counts, [f"{count:,}" for count in counts])
    axes.minorticks_off()
    axes.margins(y=0.12)
    axes.legend(frameon=False)
    return figure


def _draw_boxes(axes: Axes, boxes: np.ndarray, **style: object) -> None:
    for left, top, right, bottom in boxes:
        axes.add_patch(Rectangle((left, top), right - left, bottom - top, **style))


def _caption(axes: Axes, title: str, result: snellen.Result, *metrics: str) -> None:
    scores = "    ".join(f"{name} {result[name]:.2f}" for name in metrics)
    axes.set(title=title, xlabel=scores, xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=GREY)


FIGURES = [poor_boxes, small_classes, near_miss, blur, sample_count]

if __name__ == "__main__":
    for draw in FIGURES:
        save(draw(), draw.__name__.replace("_", "-"))
