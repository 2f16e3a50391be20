#!/usr/bin/env bash
# On an Arm machine with Debian, runs tests on the SSE2 kernels: it cross-compiles the extensions
# and loads them into Debian's x86-64 Python under qemu-user. Nothing is installed system-wide.
#   apt-get install qemu-user gcc-x86-64-linux-gnu libc6-dev-amd64-cross
#   tools/test_x86.sh @tests/native.txt
set -euo pipefail
source "$(dirname "$0")/scratch_copy.sh"
root=$scratch/amd64

mkdir -p "$scratch"/apt/{lists,archives}/partial "$root"
touch "$scratch/apt/status"
apt=(apt-get -qq -o APT::Architecture=amd64 -o APT::Architectures=amd64 -o APT::Sandbox::User=root
    -o Dir::State="$scratch/apt" -o Dir::State::status="$scratch/apt/status"
    -o Dir::Cache="$scratch/apt")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends python3 libpython3-dev libstdc++6
for package in "$scratch"/apt/archives/*.deb; do dpkg --extract "$package" "$root"; done
loader=$(find "$root" -type f -name ld-linux-x86-64.so.2)
x86_python=$root/usr/bin/emulated-python # also sys.executable, for tests that start a process
cat >"$x86_python" <<END
#!/bin/sh
PYTHONEXECUTABLE=$x86_python exec qemu-x86_64 -cpu max -L $root $loader $root/usr/bin/python3 "\$@"
END
chmod +x "$x86_python"
version=$("$x86_python" -c 'import sysconfig; print(sysconfig.get_python_version())')

python -m uv pip install --quiet --target "$scratch/site" --python-version "$version" \
    --python-platform x86_64-manylinux_2_34 --requirement pyproject.toml --extra test
CC=x86_64-linux-gnu-gcc LDSHARED="x86_64-linux-gnu-gcc -shared" SETUPTOOLS_EXT_SUFFIX=.so \
    CFLAGS="-DNDEBUG -I$root/usr/include/python$version -idirafter $root/usr/include" \
    python setup.py --quiet build_ext --inplace

export PYTHONPATH=$scratch/site
"$x86_python" -c 'import platform; print("Python", platform.python_version(), platform.machine())'
"$x86_python" -m pytest --quiet "$@"
