#!/usr/bin/env bash
# Builds a copy of the project, and runs tests on it, with the lowest version of each dependency
# that pyproject.toml allows. The test tools are the newest that suit them, and Spark is left out.
#   tools/test_lowest.sh [PYTEST ARGUMENTS]
set -euo pipefail
source "$(dirname "$0")/scratch_copy.sh"
unset PYTHONPATH

python -c 'import tomllib
print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")' >build.in
uv venv --quiet --python "$(command -v python)" .venv
export VIRTUAL_ENV=$PWD/.venv
uv pip compile --quiet --resolution lowest-direct --no-deps --no-header --no-annotate \
    --extra plot pyproject.toml build.in | tee lowest.txt
uv pip install --quiet --requirement lowest.txt --requirement pyproject.toml --extra test

source .venv/bin/activate
python setup.py --quiet build_ext --inplace
uv pip install --quiet --no-deps --no-build-isolation --editable .
python -m pytest --quiet "$@"
