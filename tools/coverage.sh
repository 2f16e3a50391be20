#!/usr/bin/env bash
# Runs the tests on a copy built for gcov, and reports the branches taken in C and in Python.
#   tools/coverage.sh [PYTEST ARGUMENTS]
set -euo pipefail
source "$(dirname "$0")/scratch_copy.sh"

SSISEXPR_BUILD=coverage python setup.py --quiet build_ext --inplace
python -m coverage run --branch --source ssisexpr -m pytest --quiet "$@" || status=$?
python -m coverage report --skip-covered --show-missing
# Each extension compiles this file of the tests again, so its counts match none of the copies.
rm build/temp*/csrc/base/allocation_faults.gc*
python -m gcovr --filter csrc/ --merge-mode-functions separate --json "$scratch/c.json" build
python tools/c_coverage.py "$scratch/c.json"
exit "${status:-0}"
