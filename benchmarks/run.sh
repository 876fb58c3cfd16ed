#!/usr/bin/env bash
# Every figure of docs/performance.md, as Markdown. Run it through `make bench`, with nothing else running.
set -euo pipefail
: "${HAR_DATA:?set it to the folder of data sets: see docs/data.md}"
export HAR_WEIGHTS=$PWD/build/test-weights HAR_HOME=$PWD/build/bench/home
mkdir -p build/bench
cp build/test-weights/*.pt build/bench

for topic in ${TOPICS:-from_file live classifier counter gallery recipes solver teaching commands}; do
  printf '\n## %s\n\n' "$topic"
  if [ "$topic" = solver ]; then
    build/solver-venv/bin/python benchmarks/solver.py
  else
    python "benchmarks/$topic.py"
  fi
done
