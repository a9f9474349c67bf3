"""Runs the command line for the launcher, whose process has no terminal.

Launchers that users have added name this module, so it must keep its name.
"""

import os
import sys
from pathlib import Path

from suggest_app.cli import program
from suggest_app.ui.app import show_failure

# pythonw leaves both None, on which some progress bars fail. Child processes run these lines too.
sys.stdout = sys.stdout or Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
sys.stderr = sys.stderr or sys.stdout

if __name__ == "__main__":
    program(complain=show_failure)
