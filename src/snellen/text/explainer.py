"""The text tasks' resampling, plots and drawings."""

import numpy as np
from rapidfuzz.distance import Levenshtein

from snellen.core.arrays import offsets_of
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer, summed_scorer
from snellen.core.explain.plot_data import Drawing, Outline, Panel, Plot, Series
from snellen.core.summary import Metric, Sheet
from snellen.text import recognition, regions

LONGEST_SHOWN = 600  # characters


class RegionExplainer(Explainer[regions.TextDetection]):
    """An image is judged by the credit that it loses."""

    def scorer(self) -> Scorer:
        return summed_scorer(regions.sums_of(self.tally), regions.scores_of, self.result.metrics)

    def samples(self) -> SampleScores:
        sums = regions.sums_of(self.tally)
        words, _, right, predictions, _, predicted_right = sums
        columns = {
            "words": words.astype(int),
            "predictions": predictions.astype(int),
            "Hmean": regions.scores_of(sums)["Hmean"],
        }
        lost = words - right + predictions - predicted_right
        return SampleScores(Metric("lost", "credit lost").as_error(), columns | {"lost": lost})

    def plots(self) -> list[Plot]:
        words, found, right, predictions, predicted_found, _ = regions.sums_of(self.tally).sum(
            axis=1
        )
        outcomes = {
            "right": right,
            "misread": found - right,
            "missed": words - found,
            "false": predictions - predicted_found,
        }
        if not self.task.reads_text:
            del outcomes["misread"]
        return [
            Plot(
                "bars",
                "What became of the regions",
                "regions",
                "",
                [Series("", list(outcomes), list(outcomes.values()))],
            )
        ]

    def knows_size(self, sample: int) -> bool:
        return False

    def drawing(self, sample: int) -> Drawing:
        sides, farthest = {}, np.ones(2)
        for side, failure in zip(regions.SIDES, ("missed", "false"), strict=True):
            table = {
                key: column[self.rows_of(side, sample)]
                for key, column in self.tally.tables[side].items()
            }
            points = self.tally.tables[f"{side} points"]["point"][
                self.rows_of(f"{side} points", sample)
            ]
            roles = np.select(
                [~table["counts"], table["right"] > 0, table["found"] > 0],
                ["ignored", "right", "near"],
                failure,
            )
            labels = np.where(np.isin(roles, ["ignored", "right"]), "", table["text"])
            sides[side] = list(
                map(Outline, roles, labels, np.split(points, offsets_of(table["points"])[1:-1]))
            )
            farthest = np.maximum(farthest, points.max(axis=0, initial=1))
        legend = {"right": "right", "missed": "missed", "false": "false", "ignored": "not counted"}
        if self.task.reads_text:
            legend["near"] = "misread"
        size = 1.05 * farthest[0], 1.05 * farthest[1]
        return Drawing(
            [Panel(side, size, None, outlines) for side, outlines in sides.items()], legend
        )


class RecognitionExplainer(Explainer[recognition.TextRecognition]):
    """A row is judged by its edits."""

    def scorer(self) -> Scorer:
        return summed_scorer(
            recognition.terms_of(self.tally.tables["rows"]),
            recognition.scores_of,
            self.result.metrics,
        )

    def samples(self) -> SampleScores:
        rows = self.tally.tables["rows"]
        return SampleScores(
            Metric("edits", "edits").as_error(),
            {key: rows[key] for key in ("truth", "read", "edits")},
        )

    def sheets(self) -> dict[str, Sheet]:
        return {
            "confusions": recognition.confusions(
                self.tally.tables["rows"], self.task.reading.confusions or 10
            )
        }

    def plots(self) -> list[Plot]:
        kinds, commonest = self.result.tables["edits"][0], self.sheets()["confusions"].rows[:10]
        names = [f'"{row["truth"]}" as "{row["read"]}"' for row in commonest]
        return [
            Plot(
                "bars", "Edits", "characters", "", [Series("", list(kinds), list(kinds.values()))]
            ),
            Plot(
                "bars",
                "Commonest edits",
                "count",
                "",
                [Series("", names, [row["count"] for row in commonest])],
            ),
        ]

    def drawing(self, sample: int) -> Drawing:
        rows = self.tally.tables["rows"]
        true, read = rows["truth"][sample][:LONGEST_SHOWN], rows["read"][sample][:LONGEST_SHOWN]
        true_pieces, read_pieces = [], []
        for step in Levenshtein.opcodes(true, read):
            is_edit = step.tag != "equal"
            true_pieces.append((true[step.src_start : step.src_end], is_edit))
            read_pieces.append((read[step.dest_start : step.dest_end], is_edit))
        return Drawing(lines=[("truth", true_pieces), ("read", read_pieces)])
