"""SSIS packages: reading, checking and running .dtsx files."""

from .expressions.listing import PackageExpression
from .package import Package, load_package

__all__ = ["Package", "PackageExpression", "load_package"]
