"""A data flow: its components, its plan and its batches."""
