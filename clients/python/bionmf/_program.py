"""Finds the bionmf program, and runs it."""

import json
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

DISTRIBUTION = "bionmf-rs"


class Error(RuntimeError):
    """A job that could not be done. Its `code`, `option`, `row` and `column` are the service's."""

    def __init__(self, detail: dict[str, Any]) -> None:
        super().__init__(detail["message"])
        self.code: str = detail["code"]
        self.option: str | None = detail.get("option")
        self.row: int | None = detail.get("row")
        self.column: int | None = detail.get("column")
        self._detail = detail

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return type(self), (self._detail,)


class Refusal(Error, ValueError):
    """Input or options that you can mend."""


def program() -> Path:
    """The one that came with this package, or else the one on the path."""
    wheels = metadata.distributions(name=DISTRIBUTION)
    files = (file for wheel in wheels for file in wheel.files or [])
    installed = (str(file.locate()) for file in files if file.name == "bionmf")
    found = next(installed, None) or shutil.which("bionmf")
    if found is None:
        raise FileNotFoundError(
            f"the bionmf program is not installed; install the {DISTRIBUTION} wheel, "
            "or put the program on the path"
        )
    return Path(found).resolve()


def summary_of(arguments: Sequence[str], progress: bool) -> dict[str, Any]:
    """Runs a command that has --json."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
        # In a session of its own, so that Ctrl-C reaches it once, and it can tidy up.
        process = subprocess.Popen(
            [program(), *arguments],
            stdout=subprocess.PIPE,
            stderr=None if progress else log,
            start_new_session=True,
        )
        try:
            printed, _ = process.communicate()
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            process.communicate()
            raise
        log.seek(0)
        # A flag that it does not know is refused before --json counts.
        code = "badRequest" if process.returncode == 2 else "internal"
        message = log.read().split("\n\nUsage:")[0] or f"bionmf ended with {process.returncode}"
        reply: dict[str, Any] = json.loads(printed or "{}") or {"code": code, "message": message}
    if process.returncode:
        raise (Refusal if process.returncode == 2 else Error)(reply)
    return reply
