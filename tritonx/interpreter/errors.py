"""Why a kernel did not run to its end."""

from tritonx.ir.errors import Error


class InterpreterError(Error):
    """An unsupported op, an access out of bounds, a failed assertion, or unsuitable arguments."""


class Unfinished(InterpreterError):
    """The run would not end soon. With other inputs it might."""
