#!/usr/bin/env bash
# Fuzzes one target of fuzz/ for ten minutes, under AddressSanitizer and UBSan.
#   apt-get install clang libclang-rt-dev llvm; pip install atheris
#   tools/fuzz.sh readers|expression|columns|scanner|model|package|tsql [LIBFUZZER OPTIONS]
# The corpus, and any input that fails, stay in build/fuzz/TARGET.
set -euo pipefail
target=$1
shift
results=$(realpath "$(dirname "$0")/..")/build/fuzz/$target
source "$(dirname "$0")/scratch_copy.sh"
mkdir -p "$results/corpus"
touch "$scratch/started"
options=(-max_total_time=600 -timeout=30 -print_final_stats=1 -artifact_prefix="$results/" "$@")

if [[ $target == readers ]]; then
    clang -std=c11 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
        -DSX_ALLOCATION_FAULTS -Icsrc fuzz/readers.c csrc/base/*.c -lm -o readers
    ./readers "$results/corpus" -dict=fuzz/readers.dict -max_len=1200 "${options[@]}"
else
    SSISEXPR_BUILD=sanitize CC=${CC:-clang} CFLAGS=-fsanitize=fuzzer-no-link \
        python setup.py --quiet build_ext --inplace
    LD_PRELOAD="$(python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
        PYTHONMALLOC=malloc ARROW_DEFAULT_MEMORY_POOL=system \
        ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0 \
        python -m fuzz "$target" "$results" -rss_limit_mb=4096 "${options[@]}"
fi
! find "$results" -name 'crash-*' -newer "$scratch/started" | grep .
