"""What a run reports while it works."""

from typing import Any


class Listener:
    """Hears of a run's events. This one does nothing with them."""

    def note(self, remark: str) -> None:
        """Something that the user should know, though it is no error. Its secrets are masked."""

    def read(self, source: str, rows: Any) -> None:
        """An Arrow table of a source's or a reference's next rows, typed as they were read."""

    def progress(self, source: str, rows: int, fraction: float | None) -> None:
        """More rows were read. `fraction` is None where the size of the whole is not known."""
