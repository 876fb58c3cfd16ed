# Puts `har` and the built package on the path. From the repository root, after `make setup`: . tools/env.sh
if [ -n "${BASH_SOURCE:-}" ]; then
  _har_root=$(cd "$(dirname "$BASH_SOURCE")/.." && pwd)
else
  _har_root=$PWD
fi
_har_venv=$_har_root/build/venv
_har_prefix=$_har_root/build/install

if [ -x "$_har_venv/bin/python" ]; then
  export VIRTUAL_ENV="$_har_venv"
  export PATH="$_har_venv/bin:$PATH"
  export AMENT_PREFIX_PATH="$_har_prefix:$_har_venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}"
  export LD_LIBRARY_PATH="$_har_prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
  # The sources come first, so that an edit needs no rebuild; the install folder adds the messages.
  _har_messages=$(find "$_har_prefix" -type d -name '*-packages' -print -quit 2>/dev/null || true)
  export PYTHONPATH="$_har_root${_har_messages:+:$_har_messages}${PYTHONPATH:+:$PYTHONPATH}"
else
  echo "har_nodes is not set up yet: run 'make setup' in $_har_root" >&2
fi
unset _har_root _har_venv _har_prefix _har_messages
