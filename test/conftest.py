import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from sample_photo import street_photo

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Some tests use Ultralytics as a reference; nothing may report home from there either.
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0", ORT_DISABLE_TELEMETRY="1")
os.environ["YOLO_CONFIG_DIR"] = tempfile.gettempdir()

# Humble always checks the type of each field that is set in a message; later distributions only with this.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

# Where launch_testing is installed, it has made new loggers keep their records from caplog.
logging.setLoggerClass(logging.Logger)

ROOT = Path(__file__).parents[1]
TEST_WEIGHTS = ROOT / "build" / "test-weights"


@pytest.fixture(autouse=True)
def har_home(tmp_path, monkeypatch):
    """No test reads or writes the user's own files."""
    monkeypatch.setenv("HAR_HOME", str(tmp_path / "har_home"))
    monkeypatch.delenv("HAR_WEIGHTS", raising=False)
    return tmp_path / "har_home"


@pytest.fixture(autouse=True)
def no_stage_fails(request, caplog):
    """The router restarts a stage that raises, which must not let a test pass."""
    yield
    lines = [record.getMessage() for record in caplog.get_records("call")]
    if "broken_stage" not in request.fixturenames:
        assert not any("stage failed" in line for line in lines), "\n".join(lines)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("HAR_DATA"):
        pytest.skip("needs the public data sets: set HAR_DATA (see docs/data.md)")
    return Path(os.environ["HAR_DATA"]).resolve()


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    """The two YOLO networks without the encoder, whose looks are slow."""
    if not any(TEST_WEIGHTS.glob("*.onnx")):
        pytest.skip("needs the test networks, which `make test` puts in build/test-weights")
    folder = tmp_path_factory.mktemp("weights")
    for path in TEST_WEIGHTS.iterdir():
        if not path.name.startswith("encoder"):
            (folder / path.name).symlink_to(path.resolve())
    return folder


@pytest.fixture(scope="session")
def encoder_weights(weights):
    """All the networks, for tests that need the encoder too."""
    if not (TEST_WEIGHTS / "encoder.json").exists():
        pytest.skip("needs the encoder, which `make test` could not download from Hugging Face")
    return TEST_WEIGHTS


@pytest.fixture(scope="session")
def har():
    """Run the `har` command as a user would."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "har_nodes", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)

    return run


@pytest.fixture
def graph(tmp_path, monkeypatch):
    """A private ROS domain, in which a test starts real nodes and talks to them."""
    from ros_harness import Graph

    graph = Graph(tmp_path, monkeypatch)
    yield graph
    graph.close()


@pytest.fixture(scope="module")
def shared_graph(tmp_path_factory):
    """The same for a whole file of tests, with a HAR_HOME of its own in `shared_graph.folder`."""
    from ros_harness import Graph

    folder = tmp_path_factory.mktemp("graph")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("HAR_HOME", str(folder))
        monkeypatch.delenv("HAR_WEIGHTS", raising=False)
        graph = Graph(folder, monkeypatch)
        yield graph
        graph.close()


@pytest.fixture(scope="session")
def person_photo():
    return street_photo()
