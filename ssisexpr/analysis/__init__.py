"""Reading a project for review. Nothing here needs data or a database."""
