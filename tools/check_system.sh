#!/usr/bin/env bash
# Prints the one line that installs whichever system packages are missing.
python=${PYTHON:-python3}
missing=()
has_library() { PATH=$PATH:/sbin ldconfig -p | grep -F "$1" >/dev/null; }

command -v g++ >/dev/null || missing+=(g++)
command -v cmake >/dev/null || missing+=(cmake)
"$python" -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
"$python" -c 'import sysconfig; open(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null || missing+=(python3-dev)
has_library libGL.so.1 || missing+=(libgl1)
has_library libglib-2.0.so.0 || missing+=(libglib2.0-0)

if [ ${#missing[@]} -gt 0 ]; then
  echo "Some system packages are missing. Install them with:" >&2
  echo "  sudo apt-get install ${missing[*]}" >&2
  exit 1
fi
if [ -z "${ROS_DISTRO:-}" ] && ! "$python" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))'; then
  echo "Without a ROS install this needs Python 3.10 to 3.12. Name one: make PYTHON=python3.12 ..." >&2
  exit 1
fi
