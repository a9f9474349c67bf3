"""The most resident memory of all of a desk's processes together, in megabytes."""

import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.ui_driver import press, settle, wait_until, window_on, write
from suggest_app.ui.actions import WindowAction
from suggest_app.workspace import Workspace

# Not as a main module, which each worker would import again, and Qt with it.
_APART = "import sys; from benchmarks.memory import work_a_while; print(*work_a_while(sys.argv[1]))"


def most_memory(folder: Path) -> list[float]:
    return list(map(float, subprocess.check_output([sys.executable, "-c", _APART, folder]).split()))


def work_a_while(folder: str) -> tuple[float, float]:
    """Over fifty tickets, and then over the supervisor's pages."""
    used = [0]

    def is_idle() -> bool:
        time.sleep(0.05)
        me = psutil.Process()
        used.append(sum(each.memory_info().rss for each in (me, *me.children())))
        return window.shell.tasks.idle

    with Workspace(Path(folder)) as workspace, window_on(workspace) as window:
        for _ in range(50):
            wait_until(is_idle, seconds=3600)
            press("Alt+Down")
        write("Sorry about th")
        settle(window)
        at_desk = max(used)
        used.clear()
        for page in (WindowAction.REVIEW, WindowAction.LIBRARY, WindowAction.INSIGHTS):
            window.show_page(page)
            wait_until(is_idle, seconds=3600)
    return at_desk / 1e6, max(used) / 1e6
