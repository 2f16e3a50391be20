"""A package's expressions and variables: what each name means, and what each gives."""
