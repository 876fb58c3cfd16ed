#!/usr/bin/env bash
# Builds the package with colcon into build/install.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/env.sh

# CMake refuses NumPy's headers when they lie inside the source tree, as build/venv does, so build a copy.
rm -rf build/source
mkdir -p build/source build/colcon
cp -aL CMakeLists.txt package.xml config har_nodes launch msg resource setup.cfg srv build/source
if ! CMAKE_PREFIX_PATH=$AMENT_PREFIX_PATH python -m colcon --log-base build/log build --paths build/source \
  --build-base build/colcon --install-base build/install --merge-install \
  --cmake-args -DBUILD_TESTING=OFF "-DPython3_EXECUTABLE=$VIRTUAL_ENV/bin/python" >build/colcon/output.txt 2>&1
then
  cat build/colcon/output.txt >&2
  exit 1
fi
