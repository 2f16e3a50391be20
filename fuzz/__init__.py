"""Fuzz targets, which tools/fuzz.sh builds and runs.

A target is a module with `run(data)`, which raises on a finding, and `seeds()`. It may also have
`WORDS`, for the fuzzer to splice in, and `mutate(data, rng)`, a mutation that knows the format.
"""

TARGETS = ("expression", "columns", "scanner", "model", "package", "tsql")
