"""The text tasks' resampling, plots and drawings."""

from functools import cached_property

import numpy as np

from snellen.core.explain.drawing import DEFAULT_VIEW, Drawing, View
from snellen.core.explain.explainer import Explainer, SampleScores, Scorer, summed_scorer
from snellen.core.explain.matches import MatchTable
from snellen.core.explain.plot_data import Plot, Series
from snellen.core.summary import Metric, Sheet
from snellen.text import recognition, regions
from snellen.text.drawings import edit_drawing, region_drawing
from snellen.text.matches import match_table

LOST = Metric(
    "lost",
    "missed and false regions",
    "the true regions and the predictions that are not right; a partial match counts in part",
).as_error()


class RegionExplainer(Explainer[regions.TextDetection]):
    """An image is judged by the credit that it loses."""

    @cached_property
    def _matches(self) -> MatchTable:
        return match_table(self.tally, self.task.protocol)

    def matches(self) -> MatchTable:
        return self._matches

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
        if not (lost % 1).any():
            lost = lost.astype(int)
        return SampleScores(LOST, columns | {"lost": lost})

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

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        return region_drawing(self.tally.select(np.array([sample])), self.task.reads_text)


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

    def drawing(self, sample: int, view: View = DEFAULT_VIEW) -> Drawing:
        rows = self.tally.tables["rows"]
        return edit_drawing(rows["truth"][sample], rows["read"][sample])
