"""Whether a weights folder holds a network, stock or imported, with every file in working order."""

from pathlib import Path

import numpy as np

from har_nodes import storage
from har_nodes.errors import HarError
from har_nodes.perception.networks import runtimes, weights


def is_whole(folder: Path, task: weights.Task) -> bool:
    graphs = [weights.network_path(folder, task)]
    try:
        source_sha256 = weights.describe(folder, task).sha256
        if task == "encoder":
            graphs += [folder / weights.ENCODER_INT8, folder / weights.TEXT_TOWER]
            np.load(folder / weights.TOKEN_TABLE, mmap_mode="r")
            found = {source_sha256, storage.sha256(folder / weights.TOKENIZER)}
            if found != set(weights.ENCODER_SHA256.values()):
                return False
        for graph in graphs:
            runtimes.load(graph, runtimes.RuntimeSettings(runtime="onnxruntime"))
    except (HarError, OSError, ValueError, EOFError):
        return False
    return True
