"""Words, Term Lookup and Term Extraction. docs/reference/term-rules.md has the rules."""
