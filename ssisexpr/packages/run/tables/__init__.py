"""The embedded tables that a run is given, and those that it leaves."""
