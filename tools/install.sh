#!/usr/bin/env bash
# Makes a venv (VENV, or build/venv) that has ROS, and passes its arguments to pip install there.
# Uses the sourced ROS distribution, or else ROS as wheels.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${VENV:-build/venv}

if [ -n "${ROS_DISTRO:-}" ]; then
  "${PYTHON:-python3}" -m venv --system-site-packages $venv
  # The distribution's cv_bridge and SciPy are built against the system's NumPy, so pip must keep to that series.
  numpy=$("${PYTHON:-python3}" -c 'import numpy; print(numpy.__version__)')
  case $numpy in
  1.21.*) numpy="numpy<1.25" ;; # Humble's is too old for Ultralytics. This is the most that its SciPy takes.
  *) numpy="numpy==${numpy%.*}.*" ;;
  esac
  ros=(colcon-cmake colcon-ros)
else
  "${PYTHON:-python3}" -m venv $venv
  numpy="numpy<2"
  ros=(-r tools/requirements-ros.txt)
fi
touch build/COLCON_IGNORE

if ! $venv/bin/python -m pip install "$numpy" "${ros[@]}" "$@" >build/pip.txt 2>&1; then
  tail -n 20 build/pip.txt >&2
  exit 1
fi

# A later pip install, such as the export extra, must not replace that NumPy, nor the setuptools that colcon takes.
printf '%s\n' "$numpy" "setuptools<80" >$venv/constraints.txt
printf '[install]\nconstraint = %s\n' "file://$(realpath $venv | sed 's/ /%20/g')/constraints.txt" >$venv/pip.conf

if [ -z "${ROS_DISTRO:-}" ]; then
  # The wheels' CMake files name the Python and NumPy headers of the machine that built them.
  headers=$($venv/bin/python -c 'import numpy, sysconfig; print(sysconfig.get_path("include"), numpy.get_include(), sep=";")')
  find $venv/share -name '*.cmake' -exec sed -i -E "s|\"/opt/python/cp3[^\"]*\"|\"$headers\"|" {} +
fi
