"""The program, which hands over to this module when it needs Python."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from . import _core
from .commands import report
from .configs import Loader

BAD_INPUT = 2


def write_report(sources: Sequence[Path], folder: str, labels: list[str], overwrite: bool) -> str:
    page = report(*sources, folder=folder or None, labels=labels, overwrite=overwrite)
    return f"Wrote {page}, with its figures and table beside it\n"


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        return _core.run_program(sys.argv[1:], Loader(), write_report)
    except _core.InputError as error:
        print(f"ligeia: {error}", file=sys.stderr)
        return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main())
