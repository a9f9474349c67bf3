"""Syncs a made-up helpdesk of each size, and reports the requests, the time and the peak memory.

    python -m benchmarks.helpdesk_sync [--kind zendesk] [--tickets 5000 50000]

The stand-in runs in this process and `suggest-app sync` in a child, so the memory is Suggest's alone. The
stand-in states a rate limit that is never reached: at a real helpdesk, the limit sets the time.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from itertools import count
from pathlib import Path

from suggest_app.channels.helpdesks.settings import SECRET_VARIABLE
from tests.helpdesk_servers import STAND_INS
from tests.helpdesk_servers.stand_in import SECRET, User, certificates

_OPEN_SHARE = 100  # one ticket in this many is open
_PROGRAM = "from suggest_app.cli import program; program()"


def run(folder: Path, *arguments: str) -> float:
    """Run a command, and return its peak memory in megabytes. Linux keeps that figure for each process."""
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    command = [sys.executable, "-c", f"{report}; {_PROGRAM}", "--workspace", str(folder / "w"), *arguments]
    environment = os.environ | {SECRET_VARIABLE: SECRET, "no_proxy": "127.0.0.1"}
    printed = subprocess.check_output(command, env=environment, text=True, stderr=subprocess.DEVNULL)
    return int(printed.partition("VmHWM:")[2].split()[0]) / 1024


def measure(kind: str, size: int, folder: Path) -> str:
    tls, authority = certificates(folder)
    with STAND_INS[kind](tls) as server:
        for number in range(size):
            customer = User(100 + number, f"Customer {number}", f"c{number}@example.com")
            texts = f"Where is order {number}? It was due last week.", f"Order {number} left us today. Sorry."
            server.add(*texts, customer=customer, is_closed=bool(number % _OPEN_SHARE))
        server.wait()
        run(folder, "connect", kind, server.url, "--client-id", "suggest", "--authority", authority)
        asked, server.log = count(), deque(maxlen=100)
        server.before = lambda _: next(asked) and None
        started, megabytes = time.monotonic(), run(folder, "sync")
        seconds, requests = time.monotonic() - started, next(asked)
        server.log.clear()
        run(folder, "sync")
        idle = sum(request.path != "/oauth/tokens" for request in server.log)  # which a window keeps
    return f"| {kind} | {size:,} | {requests:,} | {seconds:.0f} s | {megabytes:.0f} MB | {idle} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=STAND_INS, default="zendesk")
    parser.add_argument("--tickets", type=int, nargs="+", default=[5000, 50_000])
    arguments = parser.parse_args()
    print("| Stand-in | Tickets | Requests | Time | Peak memory | Requests when nothing changed |")
    for size in arguments.tickets:
        with tempfile.TemporaryDirectory() as folder:
            print(measure(arguments.kind, size, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
