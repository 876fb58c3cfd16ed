#!/usr/bin/env bash
# Usage: make_venv.sh VENV PIP_ARGUMENTS...
# Makes a venv, on top of the sourced ROS distribution if there is one, and installs into it.
set -euo pipefail
venv=$1
python=${PYTHON:-python3}

if [ -n "${ROS_DISTRO:-}" ]; then
  "$python" -m venv --system-site-packages "$venv"
  # The distribution's cv_bridge and SciPy are built against the system's NumPy, so pip must keep to that series.
  numpy=$("$python" -c 'import numpy; print(numpy.__version__)')
  case $numpy in
  1.21.*) numpy="numpy<1.25" ;; # Humble's is too old for Ultralytics. This is the most that its SciPy takes.
  *) numpy="numpy==${numpy%.*}.*" ;;
  esac
else
  "$python" -m venv "$venv"
  numpy="numpy<2"
fi

# A later pip install, such as the export extra, must not replace that NumPy, nor the setuptools that colcon takes.
printf '%s\n' "$numpy" "setuptools<80" >"$venv/constraints.txt"
printf '[install]\nconstraint = %s\n' "file://$(realpath "$venv" | sed 's/ /%20/g')/constraints.txt" >"$venv/pip.conf"

# Ubuntu 22.04's pip lets system packages into its builds, and its `packaging` is too old for a newer setuptools.
"$venv/bin/python" -m pip install "pip>=23.2" "packaging>=24.2"
"$venv/bin/python" -m pip install "$numpy" "${@:2}"
