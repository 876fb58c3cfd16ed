#!/usr/bin/env bash
# Makes a venv (VENV, or build/venv) that has ROS, and passes its arguments to pip install there.
# Uses the sourced ROS distribution, or else ROS as wheels.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${VENV:-build/venv}

ros=(-r tools/requirements-ros.txt)
[ -z "${ROS_DISTRO:-}" ] || ros=(colcon-cmake colcon-ros)
mkdir -p build
touch build/COLCON_IGNORE

if ! bash resource/make_venv.sh "$venv" "${ros[@]}" "$@" >build/pip.txt 2>&1; then
  tail -n 20 build/pip.txt >&2
  exit 1
fi

if [ -z "${ROS_DISTRO:-}" ]; then
  # The wheels' CMake files name the Python and NumPy headers of the machine that built them.
  headers=$($venv/bin/python -c 'import numpy, sysconfig; print(sysconfig.get_path("include"), numpy.get_include(), sep=";")')
  find $venv/share -name '*.cmake' -exec sed -i -E "s|\"/opt/python/cp3[^\"]*\"|\"$headers\"|" {} +
fi
