"""Moved to sqltext."""

from ...sqltext.batches import cut_batches

__all__ = ["cut_batches"]
