"""SSIS packages: reading, checking and running .dtsx files."""

from .package import Package, PackageExpression, load_package

__all__ = ["Package", "PackageExpression", "load_package"]
