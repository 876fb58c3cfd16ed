"""Makes each of a command's changes to the disk fail in turn: by a full disk, by Ctrl-C, and by a kill."""

import errno
import itertools
import os
import shutil
import signal
import sys
import traceback

from har_nodes.errors import HarError

FAULTS = ("full disk", "ctrl-c", "kill")
_UNHARMED, _SURVIVED, _FAILED, _CRASHED = 0, 10, 11, 12


def contents(folder):
    """Return every file's bytes, and None for every folder, hidden ones too."""
    paths = folder.rglob("*")
    return {str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None for path in paths}


def in_a_child(work):
    """Return what `work` returns, as the exit status of a forked process."""
    if not (child := os.fork()):
        try:
            os._exit(work())
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(_CRASHED)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _with_fault(fault, place, work):
    writes = itertools.count()

    def watch(event, arguments):
        opens = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (opens or event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir")) and next(writes) == place:
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise KeyboardInterrupt if fault == "ctrl-c" else OSError(errno.ENOSPC, "No space left on device")

    sys.dont_write_bytecode = True
    sys.addaudithook(watch)
    try:
        work()
    except KeyboardInterrupt:
        return _FAILED
    except HarError as error:
        assert "the disk is full" in str(error) and ".har-" not in str(error)
        return _FAILED
    return _SURVIVED if next(writes) > place else _UNHARMED


def fail_at_every_write(original, fault, work, settle, state=contents):
    """Run `work` on copies of a folder, and return the `state` that it leaves when nothing fails.

    Work that fails must leave the state as it was. After a kill, and `settle`, it is the old or the new one.
    """
    before, outcomes = state(original), []
    for place in itertools.count():
        copy = shutil.copytree(original, original.with_name(f"{original.name}-{place}"))
        status = in_a_child(lambda place=place, copy=copy: _with_fault(fault, place, lambda: work(copy)))
        if status != _FAILED:
            settle(copy)
        outcomes.append((status, state(copy)))
        if status == _UNHARMED:
            break
        assert status in (_SURVIVED, _FAILED, -signal.SIGKILL)
    after = outcomes[-1][1]
    allowed = {_FAILED: [before], -signal.SIGKILL: [before, after]}
    for place, (status, left) in enumerate(outcomes):
        assert left in allowed.get(status, [after]), f"write {place}, status {status}"
    assert after != before and sum(left == before for _, left in outcomes) >= 4
    return after
