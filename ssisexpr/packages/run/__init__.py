"""Running one data flow or a whole package: options, preflight, expectations and reports."""
