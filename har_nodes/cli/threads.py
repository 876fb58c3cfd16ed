"""Keeps libraries from spreading small jobs over threads."""

import os


def use_one_thread() -> None:
    """On one frame's worth of work, their waiting threads burn more CPU than they save time.

    Call it before NumPy is imported, which is when its BLAS reads these.
    """
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    import cv2

    cv2.setNumThreads(1)
