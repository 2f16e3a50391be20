"""SQL as text, for all that reads it. Nothing here parses a query or loads sqlglot.

tokens        each server's quoting and comments, and the markers of parameters
ambiguity     what a guard must refuse, since a server might read it otherwise
names         names with dots
batches       GO
statements    where statements, lists and groups end
"""
