import pytest
from scenes.actors import act

from har_nodes.recordings.clips import Clip
from har_nodes.training.fit import Options, train


@pytest.fixture(scope="session")
def small_model():
    shown = {"hanging": "resting", "flying": "flying"}
    clips = [Clip(f"{arms}{seed}", shown[arms], act(arms, seed, 2)) for arms in shown for seed in range(6)]
    return train(clips, Options(features="paper", kept_share=1))


@pytest.fixture
def path(tmp_path, small_model):
    small_model.save(tmp_path / "own" / "own.npz")
    return tmp_path / "own" / "own.npz"
