"""The Makefile's decisions, in a copy whose installs and `har` only say that they were called."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
STAND_INS = {
    "check_system.sh": "",
    "install.sh": """mkdir -p build/venv; echo "installed for ${ROS_DISTRO:-wheels}"
        echo "include-system-site-packages = ${ROS_DISTRO:+true}" >build/venv/pyvenv.cfg""",
    "build.sh": 'mkdir -p build/colcon build/install; touch "build/install/${ROS_DISTRO:-wheels}"',
    "env.sh": """har() { if [ "$1" = play ]; then echo "$SUITED"; else printf '%s\\n' "$@"; fi; }""",
}


@pytest.fixture
def make(tmp_path):
    for name in ("Makefile", "CMakeLists.txt", "package.xml", "setup.cfg"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    for name, script in STAND_INS.items():
        (tmp_path / "tools" / name).write_text(f"#!/usr/bin/env bash\n{script}\n")

    def run(*arguments, **variables):
        variables["PATH"] = os.environ["PATH"]
        return subprocess.run(
            ["make", "-s", *arguments], cwd=tmp_path, env=variables, capture_output=True, text=True
        )

    return run


def test_sourcing_ros_after_the_wheels_sets_up_again_once(make, tmp_path):
    assert "installed for wheels" in make("setup").stdout
    assert "installed for humble" in make("setup", ROS_DISTRO="humble").stdout
    assert make("setup", ROS_DISTRO="humble").stdout == ""
    assert [path.name for path in (tmp_path / "build" / "install").iterdir()] == ["humble"]


def test_shell_that_forgot_to_source_ros_keeps_the_robots_install(make, tmp_path):
    make("setup", ROS_DISTRO="jazzy")
    result = make("setup")
    assert result.returncode and "source its setup file" in result.stderr
    assert (tmp_path / "build" / "install" / "jazzy").exists()


@pytest.mark.parametrize(("suited", "downloads"), [("{}", True), ('{"nodes": "fusion"}', False)])
def test_demo_gets_the_networks_for_images_and_takes_any_file_name(make, suited, downloads):
    name = """Ann's "best" `clip` for $5 (1).mp4"""
    called = make("demo", f"SOURCE={name}", "FROM=my copy", SUITED=suited).stdout.splitlines()
    assert called[-2:] == ["demo", f"--source={name}"]
    assert ("--from=my copy" in called) == downloads
