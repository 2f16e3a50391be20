"""Builds the model for term mining. docs/internals/tagger.md says how to run these."""
