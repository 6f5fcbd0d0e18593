"""Why a kernel did not run to its end."""

from xdsl.ir import Operation

from tritonx.ir.errors import Error
from tritonx.ir.locations import position_of


class InterpreterError(Error):
    """An unsupported op, an access out of bounds, a failed assertion, or unsuitable arguments."""


class Unfinished(InterpreterError):
    """The run would not end soon. With other inputs it might."""


class Hazard(InterpreterError):
    """A race or a deadlock between two ops. In a deadlock, other partitions may be `waiting`."""

    def __init__(
        self, summary: str, earlier: Operation, later: Operation, *waiting: Operation
    ) -> None:
        place = position_of(earlier.location)
        note = "" if place is None else f" (the {earlier.name} is at {place})"
        super().__init__(summary + note, position_of(later.location))
        self.summary, self.earlier, self.later, self.waiting = summary, earlier, later, waiting
