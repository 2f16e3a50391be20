#!/usr/bin/env bash
# Compiles csrc/ as pedantic C11, warnings being errors, in its vector and its portable form.
#   tools/check_c.sh gcc clang x86_64-w64-mingw32-gcc
set -euo pipefail
cd "$(dirname "$0")/.."
flags=(-std=c11 -O1 -pedantic-errors -Wall -Wextra -Wvla -Werror -DSX_ALLOCATION_FAULTS -Icsrc)

for compiler in "$@"; do
    for form in -USX_PORTABLE -DSX_PORTABLE; do
        # csrc/vm/interpreter.h includes the kernels, and the term scanner's C is all in headers.
        for file in csrc/{base,vm,arrow,rows}/*.c csrc/terms/*.h; do
            echo "#include \"${file#csrc/}\"" |
                "$compiler" "${flags[@]}" "$form" -x c -c -o /dev/null -
        done
    done
    "$compiler" -Wall -Werror -Icsrc -fsyntax-only fuzz/readers.c # keeps up with the headers
    echo "$compiler: csrc/ is clean"
done
