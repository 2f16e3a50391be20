def rows_of(table):
    """The rows of a pyarrow table, as tuples."""
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
