"""Thin Cython over the C machine in csrc/, and the loops over bytes that pyarrow lacks."""

from importlib.util import find_spec

if find_spec(f"{__name__}.machine") is None:
    raise ImportError(
        "this is ssisexpr's source folder, and its C core is not built there; "
        "start Python in another folder, or run: python -m pip install -e ."
    )
