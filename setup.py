"""Serves pip. colcon builds through CMakeLists.txt."""

from setuptools import setup

setup()
