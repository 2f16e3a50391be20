"""SSIS packages: reading, checking and running .dtsx files."""

from .package import Package, load_package
from .variables.package_expression import PackageExpression

__all__ = ["Package", "PackageExpression", "load_package"]
