"""Parquet files. Their columns keep their types."""
