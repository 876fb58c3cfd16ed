import importlib.util
from pathlib import Path

import cv2
import pytest


def street_photo():
    """A real photo that needs no data set: Ultralytics' street scene, with four people and a bus."""
    if not (package := importlib.util.find_spec("ultralytics")):
        pytest.skip("needs Ultralytics' sample photo: run `make test`")
    return cv2.resize(cv2.imread(str(Path(package.origin).parent / "assets" / "bus.jpg")), (480, 640))
