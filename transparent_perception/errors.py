"""The one type for errors that a user can cause and cure."""


class UserError(Exception):
    """Its text is one line: the cause, then the cure."""

    def __str__(self) -> str:
        # Causes quoted from libraries often span several lines.
        return " ".join(line.strip() for line in super().__str__().splitlines())
