"""Finds all that a run would refuse or lack, before anything runs."""
