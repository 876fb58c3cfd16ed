import os
import pty
import subprocess
import sys

import pytest
from sample_records import OBSERVATIONS

from har_nodes.recordings.jsonl import write_jsonl

NAME = os.fsdecode(b"\x1b]0;title\x07\x1b[2J\rcaf\xc3\xa9\xc2\x9b\xff.jsonl")


@pytest.mark.parametrize("exists", [True, False], ids=["summary and warning", "error"])
def test_file_name_reaches_the_terminal_as_text(tmp_path, exists):
    if exists:
        write_jsonl(tmp_path / NAME, OBSERVATIONS[2:3])
        (tmp_path / NAME).write_text((tmp_path / NAME).read_text() + '{"top')
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "har_nodes", "replay", tmp_path / NAME]
    result = subprocess.run(command, stdout=terminal, stderr=terminal, timeout=120, check=False)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen), os.close(terminal)
    assert result.returncode == (0 if exists else 2)
    assert r"\u001b]0;title\u0007\u001b[2J\u000dcafé\u009b\udcff.jsonl" in shown
    assert "\x1b" not in shown
