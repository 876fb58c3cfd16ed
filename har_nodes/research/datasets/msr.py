"""MSR DailyActivity3D (Wang, Liu, Wu and Yuan, 2012): 20 joints in meters, ten people."""

import re
from pathlib import Path

import numpy as np

from har_nodes.recordings.clips import Clip
from har_nodes.research.datasets.archives import reading, skeletons_in_meters, tar_texts

JOINTS = (
    *("hip_center", "spine", "shoulder_center", "head"),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("shoulder", "elbow", "wrist", "hand")),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("hip", "knee", "ankle", "foot")),
)
ACTIVITIES = (
    *("drink", "eat", "read_book", "call_cellphone", "write_on_a_paper", "use_laptop"),
    *("use_vacuum_cleaner", "cheer_up", "sit_still", "toss_paper", "play_game", "lie_down_on_sofa"),
    *("walk", "play_guitar", "stand_up", "sit_down"),
)
_FILE_NAME = re.compile(r"a(\d\d)_s(\d\d)_e\d\d_skeleton")
_TO_OPTICAL = np.array([-1.0, -1.0, 1.0])


def read_msr(folder: Path) -> list[Clip]:
    clips = []
    with reading(folder, "MSR DailyActivity3D"):
        for name, text in tar_texts(folder / "skeletons.tar.xz"):
            if match := _FILE_NAME.match(name):
                activity, person = map(int, match.groups())
                joints_m = np.loadtxt(text.splitlines())[:, 2:].reshape(-1, len(JOINTS), 3) * _TO_OPTICAL
                records = skeletons_in_meters(JOINTS, joints_m, np.isfinite(joints_m).all(axis=2))
                clips.append(Clip(name, ACTIVITIES[activity - 1], records, str(person)))
    return clips
