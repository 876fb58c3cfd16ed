#!/usr/bin/env bash
# Runs the ROS-free tests on each ROS distribution's Python, NumPy, SciPy and OpenCV, on NumPy 2, and on
# the oldest version of everything that setup.cfg allows. Checks that all a robot installs has an aarch64 wheel.
# Needs python3.10, 3.12 and 3.13.
# Usage: tools/test_platforms.sh [humble|jazzy|numpy2|floors] [pytest arguments]
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONPATH LD_LIBRARY_PATH AMENT_PREFIX_PATH

declare -A platforms=(
  [humble]="3.10 numpy==1.21.6 scipy==1.8.0 opencv-python==4.5.4.60"
  [jazzy]="3.12 numpy==1.26.4 scipy==1.11.4 opencv-python==4.6.0.66"
  [numpy2]="3.13 numpy>=2"
  [floors]="3.10 numpy"
)
# The wheels that Ubuntu 22.04's C library can load.
arm=(--platform manylinux2014_aarch64)
for minor in {17..35}; do arm+=(--platform "manylinux_2_${minor}_aarch64"); done

failed=()
for name in ${1:-humble jazzy numpy2 floors}; do
  read -r version pins <<<"${platforms[$name]}"
  needed=$(sed -n '/^install_requires/,/^$/s/^  *//p' setup.cfg)
  [ "$name" != floors ] || needed=${needed//>=/==}
  venv=build/platforms/$name
  "python$version" -m venv "$venv"
  "$venv/bin/pip" install -q --only-binary :all: -r <(echo "$needed") $pins hypothesis matplotlib pytest scikit-learn
  # pip reads markers as this machine's, so leave out by hand what is for x86 alone.
  "$venv/bin/pip" install -q --dry-run --target "$venv/aarch64" "${arm[@]}" --only-binary :all: \
    -r <(grep -v x86_64 <<<"$needed") "${pins%% *}" || failed+=("$name-aarch64")
  PYTHONPATH=$PWD "$venv/bin/python" -m pytest -q --ignore test/ros --ignore test/launch_files "${@:2}" ||
    failed+=("$name")
done
[ ${#failed[@]} = 0 ] || { echo "Failed: ${failed[*]}" >&2; exit 1; }
