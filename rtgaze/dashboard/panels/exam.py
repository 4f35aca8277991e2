"""An exam as it goes: the running outlier score, over the scores of each trial."""

import html
import math

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from rtgaze.clinic.norms import THRESHOLD
from rtgaze.dashboard.drawing import CENTRE, RIGHT, Sheet
from rtgaze.dashboard.panels.base import Panel, quiet_table
from rtgaze.dashboard.state import State
from rtgaze.messages.exams import OutlierScore, TrialScores

FULL_SCALE = 3 * THRESHOLD
HEADLINES = ("outlier_score", "latency", "error_latency", "gain", "accuracy", "bcea_68")  # shown before other scores
GAUGE = 3.6  # lines of text


class Exam(Panel):
    title = "Exam"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.table = quiet_table(QTableWidget(0, 1))
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().setDefaultSectionSize(round(2.7 * self.fontMetrics().height()))
        self.table.setWordWrap(True)
        self.table.cellPressed.connect(lambda row, _: state.playhead.seek(self._trials[row].onset))
        self.stack(self.table).setContentsMargins(0, round(GAUGE * self.fontMetrics().height()), 0, 0)
        self._trials: list[TrialScores] = []

    @property
    def has_begun(self) -> bool:
        return any(self.state.history.latest(cls, math.inf) for cls in (TrialScores, OutlierScore))

    def refresh(self) -> None:
        self.update()
        trials = self.state.history.notes(TrialScores)
        known = len(self._trials) if trials[:1] == self._trials[:1] else 0
        self._trials = trials
        self.table.setRowCount(len(trials))
        for row, trial in enumerate(trials[known:], known):
            from rtgaze.clinic.scores import SCORES  # slow to import, and most streams are no exam

            titles = {name: score.label for name, score in SCORES.items()}
            measured = (name for name, value in trial.values.items() if name in SCORES and math.isfinite(value))
            names = sorted(measured, key=lambda name: (*HEADLINES, name).index(name))
            scores = [f"{titles[name]} {SCORES[name].show(trial.values[name])}" for name in names]
            withheld = [f"{titles.get(name, name)}: withheld; {why}" for name, why in trial.withheld.items()]
            eye = "" if trial.eye == "combined" else f", {trial.eye} eye"
            heading = f"{trial.number}. {trial.kind.capitalize()}{eye}: {trial.outcome}"
            self.table.setItem(row, 0, item := QTableWidgetItem(f"{heading}\n{', '.join(scores[:2] or withheld[:1])}"))
            item.setToolTip("<p>" + "<br>".join(map(html.escape, scores + withheld)))
            self.table.scrollToBottom()

    def draw(self, sheet: Sheet) -> None:
        theme, em, width = self.state.theme, sheet.em, sheet.area.width() - 16
        newest = self.state.history.latest(OutlierScore, self.state.moment)
        if newest is None:
            sheet.text(8, 1.5 * em, "The outlier score comes with a Lissajous trial", theme.quiet, room=width)
            return
        both = self.state.history.notes(OutlierScore, newest.t, newest.t)
        worst = max(both, key=lambda each: each.score if math.isfinite(each.score) else -1)
        title = "Outlier score" if worst.eye == "combined" else f"Outlier score, {worst.eye} eye"
        if not math.isfinite(worst.score):
            sheet.text(8, 0.9 * em, f"{title}: withheld", theme.ink)
            sheet.text(8, 2.2 * em, worst.withheld, theme.quiet, room=width)
            return
        ink = theme.bad if worst.outlier else theme.good
        sheet.text(8, 0.9 * em, f"{title}: {worst.score:.1f}", theme.ink)
        sheet.text(width + 8, 0.9 * em, "final" if worst.final else f"after {worst.seconds:.0f} s", theme.quiet, RIGHT)
        sheet.painter.fillRect(QRectF(8, 1.6 * em, width, 0.6 * em), QColor(theme.line))
        sheet.painter.fillRect(QRectF(8, 1.6 * em, width * min(worst.score / FULL_SCALE, 1), 0.6 * em), QColor(ink))
        edge = 8 + width * THRESHOLD / FULL_SCALE
        sheet.line(edge, 1.4 * em, edge, 2.4 * em, QColor(theme.ink))
        sheet.text(8, 2.9 * em, "as controls", theme.quiet)
        sheet.text(edge, 2.9 * em, "√10", theme.quiet, CENTRE)
        sheet.text(width + 8, 2.9 * em, "outlier", theme.quiet, RIGHT)
