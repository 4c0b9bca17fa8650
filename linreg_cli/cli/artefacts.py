"""What `fit` and `check` write beside their result: the model, history, rows and pictures."""

import logging
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from linreg_cli.cli.groups import Files, Output, Pictures
from linreg_cli.cli.output import remark, shown_safely, write_text
from linreg_cli.errors import UsageError
from linreg_cli.files.outputs import check_outputs, whole_file, write_file
from linreg_cli.model.fit_run import FitRun
from linreg_cli.render.formats import history_csv
from linreg_cli.results import CheckResult
from linreg_cli.structs import struct
from linreg_cli.wording import printable

if TYPE_CHECKING:
    from linreg_cli.render.residual_rows import ResidualCsv
    from linreg_cli.scenes.scene import Scene


@struct(frozen=False)
class Artefacts:
    files: Files
    pictures: Pictures
    output: Output
    arguments: Sequence[str]

    def __post_init__(self) -> None:
        if self.pictures.title is not None and not self.files.report:
            raise UsageError("--title is the heading of a report. Add --report FILE, or drop it.")
        if not self.draws and (self.pictures.hue or self.pictures.panels):
            raise UsageError("--hue and --panels need a picture: --plot, --plot-file or --report.")
        if (
            self.pictures.panels
            and self._animates
            and not (self.pictures.plot or self.files.report)
        ):
            raise UsageError(
                "An animation has two panels of its own. Drop --panels, or use a .png."
            )

    @property
    def _animates(self) -> bool:
        return (self.pictures.plot_file or "").lower().endswith(".gif")

    @cached_property
    def draws(self) -> bool:
        return bool(self.pictures.plot or self.pictures.plot_file or self.files.report)

    @property
    def need_trace(self) -> bool:
        return self.draws or self.files.history is not None

    def check_against(self, inputs: Sequence[str], junit: str | None = None) -> None:
        named = {f"--{name}": path for name, path in vars(self.files).items()}
        check_outputs(named | {"--plot-file": self.pictures.plot_file, "--junit": junit}, inputs)

    @contextmanager
    def residual_rows(self) -> Iterator["ResidualCsv | None"]:
        """The file is opened by its first line, so a fit that fails leaves none."""
        if (path := self.files.residuals) is None:
            yield None
            return
        from linreg_cli.render.residual_rows import ResidualCsv

        with ExitStack() as stack:
            opened = cache(lambda: stack.enter_context(whole_file(path)))

            def write(content: bytes) -> None:
                file = opened()
                file.write(shown_safely(content) if file.isatty() else content)

            yield (sink := ResidualCsv(write, self.output.verbatim))
        remark(self.output.quiet, [], sink.warnings)

    def write(self, runs: Mapping[str | None, FitRun], checked: CheckResult | None = None) -> None:
        """A run that diverged has no model, but its history and pictures are the lesson."""
        files, pictures = self.files, self.pictures
        self._scenes = self._scenes_of(runs) if self.draws else []
        if pictures.plot_file and self._scenes and self._animates:
            from linreg_cli.render.pictures.animation import animation_bytes

            write_file(pictures.plot_file, animation_bytes(self._scenes[0]))
        elif pictures.plot_file and self._scenes:
            from linreg_cli.render.pictures.figure import figure_bytes

            kind = Path(pictures.plot_file).suffix.lower()[1:]
            write_file(pictures.plot_file, figure_bytes(self._scenes[0], pictures.panels, kind))
        if files.report and (self._scenes or checked):
            from linreg_cli.render.report import report_html

            command = printable(shlex.join(["linreg", *self.arguments]))
            page = report_html(self._scenes, pictures.panels, command, checked, pictures.title)
            write_file(files.report, page.encode())
        if (run := runs.get(None)) is None:
            return  # a config file's checks save nothing
        if files.history and (history := run.history):
            with whole_file(files.history) as file:
                file.writelines(map(str.encode, history_csv(history, self.output.verbatim)))
        passed = checked is None or checked.passed
        if files.save and passed and not run.has_failed:
            from linreg_cli.model.saved.file import save_model

            save_model(run.model, files.save)

    def _scenes_of(self, runs: Mapping[str | None, FitRun]) -> list["Scene"]:
        from linreg_cli.render.pictures.panels import require_panels
        from linreg_cli.scenes.build import scene_of

        # Its advice on font caches and its own settings is nothing that our users can act on.
        logging.getLogger("matplotlib").setLevel(logging.ERROR)
        scenes = [scene for name, each in runs.items() if (scene := scene_of(each, name))]
        for scene in scenes:  # before any file is written
            require_panels(scene, self.pictures.panels)
        return scenes

    def draw(self, beside_table: bool) -> None:
        """Output for a program stays clean: there, the plot goes to standard error."""
        if self.pictures.plot:
            from linreg_cli.render.pictures.text import text_plots

            for scene in self._scenes:
                stream = sys.stdout if beside_table else sys.stderr
                (write_text if beside_table else stream.write)(
                    text_plots(scene, self.pictures.panels, stream)
                )
