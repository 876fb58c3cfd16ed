"""The second paper's Eq. (4) and Eq. (8) over a recording, for every recipe, in bounded memory."""

from typing import TYPE_CHECKING

import numpy as np

from har_nodes.records import RecipeScores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SAMPLES = 1500
_MAX_CURVES = 8


class RecipeCurves:
    """When the samples are too many, each pair merges into its larger value, so that no peak is lost."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.times_s: list[float] = []
        self._values: list[np.ndarray] = []
        self._step_s = 0.0
        self._end_s = 0.0

    def update(self, record: object, time_s: float) -> None:
        if not isinstance(record, RecipeScores) or not record.scores:
            return
        self.names, self._end_s = [score.name for score in record.scores], time_s
        values = np.array([(score.instant, score.window) for score in record.scores], np.float32)
        if self.times_s and time_s - self.times_s[-1] < self._step_s:
            self._values[-1] = np.maximum(self._values[-1], values)
            return
        self.times_s.append(time_s)
        self._values.append(values)
        if len(self.times_s) >= MAX_SAMPLES:
            self.times_s = self.times_s[::2]
            self._values = list(map(np.maximum, self._values[::2], self._values[1::2]))
            self._step_s = (time_s - self.times_s[0]) / len(self.times_s)

    @property
    def peak(self) -> float:
        return max((float(values.max()) for values in self._values), default=0.0)

    def draw(self, figure: "Figure") -> None:
        """Draw the recipes that scored highest: Eq. (4) above, Eq. (8) below."""
        values = np.array([*self._values, self._values[-1]])
        best = sorted(np.argsort(-values[:, :, 1].max(axis=0), kind="stable")[:_MAX_CURVES])
        titles = (
            "How well the counter fits each recipe at each moment",
            "The same, averaged over the time that the recipe takes",
        )
        for equation, axes in enumerate(figure.subplots(2, sharex=True, sharey=True)):
            lines = axes.step([*self.times_s, self._end_s], values[:, best, equation], where="post")
            axes.set(title=titles[equation], xmargin=0)
            axes.grid(axis="y", alpha=0.3)
        axes.set(xlabel="seconds", ylim=(0, 1.05 * self.peak))
        figure.axes[0].legend(
            lines, [self.names[index] for index in best], loc="upper left", bbox_to_anchor=(1, 1)
        )
