"""The one type for errors that a user can cause and cure, and the one for a failing GPU."""


class UserError(Exception):
    """Its text is one line: the cause, then the cure."""

    def __str__(self) -> str:
        # Causes quoted from libraries often span several lines.
        return " ".join(line.strip() for line in super().__str__().splitlines())


class GpuError(RuntimeError):
    """A CUDA or TensorRT call failed. The process's CUDA context can't be trusted after one."""
