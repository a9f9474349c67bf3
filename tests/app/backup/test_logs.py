import subprocess
import sys
from pathlib import Path

import pytest

from suggest_app.workflows import training

# The marker comes as an argument, since a traceback shows lines of code.
NOISE = """
import logging, sys, threading, warnings
from suggest_app import cli

def fail():
    try:
        int(sys.argv[-1])
    except ValueError as error:
        raise KeyError(sys.argv[-1]) from error

class Dying:
    def __del__(self):
        fail()

def noise(text: str):
    from PySide6.QtCore import qWarning
    from suggest_app.ui.app import application

    application()
    qWarning(text)
    warnings.warn(text)
    logging.getLogger("library").error("Bad %s", text, exc_info=ValueError(text))
    (thread := threading.Thread(target=fail)).start()
    thread.join()
    Dying()
    fail()

cli.app.command()(noise)
cli.program()
"""


def test_whatever_is_printed_unasked_says_where_and_not_what():
    command, root = [sys.executable, "-c", NOISE, "noise", "zuzulamp"], Path(__file__).parents[3]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=root)
    assert "zuzulamp" not in run.stdout + run.stderr
    assert all(sign in run.stderr for sign in ("QtWarningMsg", "UserWarning", "ERROR from library"))
    assert run.stderr.count("\nKeyError") == run.stderr.count("\nValueError") == 3


def test_commands_keep_tickets_off_standard_error(cli, tmp_path):
    lines = [
        '{"id": "1", "messages": [{"role": "user", "content": "My zuzulamp"}]}',
        '{"messages": [{"role": "zuzulamp", "content": "zuzulamp"}]}',
        '{"messages": [{"role": "user", "content": "%s"}]}' % ("zuzulamp" * 260_000),
        '{"messages": "zuzulamp',
    ]
    (file := tmp_path / "in.jsonl").write_text("\n".join(lines), "utf-8")
    runs = [cli("import", file, "--as", "tickets"), reply := cli("reply", "1", "--text", "A new zuzulamp")]
    runs += [cli("review", reply.out.strip(), "--approve"), cli("export", tmp_path / "out.csv")]
    runs += [cli("backup", tmp_path), cli("check"), cli("erase", "1", "--yes")]
    assert [run.err for run in runs if "zuzulamp" in run.err] == [] and runs[-1].code == 0


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (MemoryError(), "out of memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "out of memory"),
        (KeyError("zuzulamp"), "KeyError at test_logs.py"),
    ],
)
def test_a_crash_of_training_is_put_down_to_its_cause(error, cause):
    with pytest.raises(type(error)) as caught:
        raise error
    told = str(training._crash(caught.value))
    assert cause in told and "zuzulamp" not in told
