"""Runs exports without installing anything into the environment that the robot runs in.

torch would replace its setuptools and NumPy, which the distribution's own tools are built against.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Literal

import har_nodes
from har_nodes.errors import HarError

Kind = Literal["yolo", "encoder"]

TORCH_URL = "https://download.pytorch.org/whl/cpu"
_ELSEWHERE = "export on another machine, and copy its weights folder"
_PROGRAM = "har_nodes.perception.networks.export"
_PIP_INSTALL = ("-m", "pip", "--disable-pip-version-check", "install", "--no-cache-dir", "--no-compile")
_PROGRESS = re.compile(r"(Downloading )(?:\S*/)?(\w+)\S*( \(.* [MG]B\))|(Installing) collected|(ERROR.*)")
_TORCH = ("torch==2.13.0", "torchvision==0.28.0")
_TOOLS: dict[Kind, tuple[str, ...]] = {
    "yolo": ("onnx", "ultralytics>=8.4.190"),  # Earlier ones export YOLO26 without its raw scores.
    "encoder": ("onnx", "safetensors"),
}


def has_tools(kind: Kind) -> bool:
    """Tell whether this Python can export as it is, as with the `export` extra."""

    def numbers(version: str) -> list[int]:
        return list(map(int, re.findall(r"\d+", version)))

    floors = (tool.partition(">=") for tool in _TOOLS[kind])
    try:
        return all(numbers(metadata.version(name)) >= numbers(floor) for name, _, floor in floors)
    except metadata.PackageNotFoundError:
        return False


class Exporter:
    """Where this Python lacks the tools, it makes a venv for them in `scratch`, which the caller deletes."""

    def __init__(self, scratch: Path, torch_url: str, tell: Callable[[str], None]) -> None:
        self._scratch, self._torch_url, self._tell = scratch.absolute(), torch_url, tell
        self._python = self._scratch / "venv" / "bin" / "python"
        self._installed: set[Kind] = set()
        # Of this Python's packages, only a copy of ours may show through. /tmp can be too small for torch.
        self._environment = os.environ | {"PYTHONPATH": str(self._scratch), "TMPDIR": str(self._scratch)}
        shutil.copytree(
            Path(har_nodes.__file__).parent, self._scratch / "har_nodes", copy_function=shutil.copyfile
        )

    def export(self, kind: Kind, checkpoint: Path, folder: Path) -> str:
        """Make `checkpoint` the folder's network for its task, and return that task."""
        program = ["-m", _PROGRAM, kind, str(checkpoint.absolute()), str(folder.absolute())]
        if not has_tools(kind) and kind not in self._installed:
            self._install(kind)
        self._tell(f"Exporting {checkpoint} ...")
        own = kind not in self._installed
        result = subprocess.run(
            [sys.executable if own else self._python, *program],
            env=None if own else self._environment,
            cwd=self._scratch,
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode < 0:
            raise HarError(
                f"the export of {checkpoint} was ended by signal {-result.returncode}, perhaps for lack of "
                f"memory: {_ELSEWHERE}"
            )
        if result.returncode:
            raise HarError(result.stderr.strip().rpartition("\n")[2])
        return result.stdout.split()[-1]

    def _install(self, kind: Kind) -> None:
        self._tell("Installing the export tools into a throwaway environment ...")
        if not self._installed:
            self._run(sys.executable, "-m", "venv", self._python.parents[1])
        pip = (self._python, *_PIP_INSTALL)
        if kind == "yolo":
            # The CPU build has the higher version. Without that index, pip goes on with PyPI's build.
            self._run(*pip, "--no-deps", "--retries=1", f"--extra-index-url={self._torch_url}", *_TORCH)
        self._run(*pip, "pydantic>=2.5", *_TOOLS[kind])
        self._installed.add(kind)

    def _run(self, *command: str | Path) -> None:
        """Run a step of the install, and pass on pip's line for each large download as progress."""
        line = ""
        with subprocess.Popen(
            command, env=self._environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            try:
                for line in filter(None, map(str.strip, process.stdout or ())):
                    if step := _PROGRESS.match(line):
                        self._tell(f"  {''.join(step.groups(''))}")
            except KeyboardInterrupt:
                process.kill()  # Or pip would go on filling the folder that is being deleted.
                process.wait()
                raise
        if process.returncode:
            raise HarError(f"cannot install the export tools ({line}): {_ELSEWHERE}")
