"""The user's databases, through SQLAlchemy."""
