#!/usr/bin/env bash
# Removes a venv and messages that were made for another ROS than the one now sourced, or for the wheels.
set -euo pipefail
cd "$(dirname "$0")/.."
[ -e build/venv/pyvenv.cfg ] || exit 0

if [ -n "${ROS_DISTRO:-}" ]; then
  [ -e "build/venv/installed-$ROS_DISTRO" ] || rm -rf build/venv build/colcon build/install
elif grep -q 'include-system-site-packages = true' build/venv/pyvenv.cfg; then
  # Most likely a new shell on the robot, whose install must not be replaced.
  echo "This clone is set up for an installed ROS: source its setup file first, or run 'make clean'." >&2
  exit 1
fi
