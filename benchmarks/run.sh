#!/usr/bin/env bash
# Every figure of docs/performance.md, as Markdown. Run it through `make bench`, with nothing else running.
# TOPICS chooses files of this folder, each with its arguments after a colon: TOPICS="look live:minute,ten".
set -euo pipefail
: "${HAR_DATA:?set it to the folder of data sets: see docs/data.md}"
export HAR_WEIGHTS=$PWD/build/test-weights HAR_HOME=$PWD/build/bench/home
mkdir -p build/bench
cp -u build/test-weights/*.pt build/bench

all="from_file agreement look live slow_computer classifier counter gallery recipes solver teaching commands"
for choice in ${TOPICS:-$all}; do
  IFS=:, read -ra words <<<"$choice"
  printf '\n## %s\n\n' "${words[0]}"
  python=python
  if [ "${words[0]}" = solver ]; then
    python=build/solver-venv/bin/python
  fi
  $python "benchmarks/${words[0]}.py" "${words[@]:1}"
done
