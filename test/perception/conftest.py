import pytest

from har_nodes.perception.skeletons import SkeletonFinder, SkeletonSettings


@pytest.fixture(scope="module")
def loaded(weights):
    return SkeletonFinder(weights, SkeletonSettings(runtime="onnxruntime"))


@pytest.fixture
def finder(loaded):
    loaded.reset()
    return loaded
