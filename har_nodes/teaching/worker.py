"""Runs a `Teacher`'s method in a process of its own, at a low priority.

Inside a node, the solver would hold Python's lock, keep its memory, and count against `cpu_budget`.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path

from har_nodes.errors import HarError

_NICENESS = 10


def in_a_process(
    model_path: Path | None, weights: Path | None, method: str, *arguments: object
) -> tuple[str, list[str]]:
    """Return what `Teacher(model_path, weights).method(*arguments)` says, and what a lesson is confused with.

    Both are plain, since reading a `Report` would bring the solver into the node.
    """
    request = pickle.dumps((model_path, weights, method, arguments))
    done = subprocess.run([sys.executable, "-m", __name__], input=request, capture_output=True, check=False)
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise HarError(last_line or "teaching was killed, perhaps for lack of memory")
    return pickle.loads(done.stdout)


def _work() -> None:
    os.nice(_NICENESS)
    from har_nodes.teaching.teacher import Teacher

    model_path, weights, method, arguments = pickle.load(sys.stdin.buffer)
    try:
        said = getattr(Teacher(model_path, weights), method)(*arguments)
    except (HarError, OSError) as error:
        sys.exit(str(error))
    pickle.dump((said, []) if isinstance(said, str) else (said.text(), said.confused_with), sys.stdout.buffer)


if __name__ == "__main__":
    _work()
