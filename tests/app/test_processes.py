import multiprocessing
import threading
import time

from suggest_app.runtime.processes import ChildProcess, ProcessDied


def test_a_call_ends_when_its_child_is_stopped_while_starting():
    """On Windows the pipe stays open if the child dies before it has taken its end."""
    child, outcomes, others = ChildProcess(), [], set(multiprocessing.active_children())

    def call():
        try:
            child.call(print, ("more than a pipe holds" * 100_000,), print)
        except ProcessDied as error:
            outcomes.append(error)

    (caller := threading.Thread(target=call, daemon=True)).start()
    deadline = time.monotonic() + 30
    while caller.is_alive() and time.monotonic() < deadline:
        if set(multiprocessing.active_children()) - others:
            child.stop()
        caller.join(0.001)
    assert len(outcomes) == 1
