"""LLVM functions that insert into and extract from nested aggregates, across blocks."""

from dataclasses import dataclass

from tests.generated.tapes import Choices, Tape


@dataclass(frozen=True)
class _Aggregate:
    members: "tuple[_Type, ...]"

    def __str__(self) -> str:
        if len(set(self.members)) == 1:
            return f"!llvm.array<{len(self.members)} x {self.members[0]}>"
        return f"!llvm.struct<({', '.join(map(str, self.members))})>"


_Type = _Aggregate | str

_PAIR = _Aggregate(("i32", "f32"))
_ROW = _Aggregate(("i32",) * 3)
_WHOLE = _Aggregate((_Aggregate((_PAIR, _PAIR)), _ROW, "f32", _PAIR))
_ARITHMETIC = {"i32": ("add", "sub", "mul", "xor"), "f32": ("fadd", "fsub", "fmul")}


class _Function:
    def __init__(self) -> None:
        self.choices = Choices(b"")
        self.lines: list[str] = []
        self.values: list[tuple[str, _Type]] = [("%i", "i32"), ("%f", "f32"), ("%whole", _WHOLE)]

    def define(self, type: _Type, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = llvm.{text}")
        self.values.append((name, type))
        return name

    def value(self, type: _Type) -> str:
        options = [name for name, found in self.values if found == type]
        return self.choices.recent(options) if options else self.uniform(type)

    def uniform(self, type: _Type) -> str:
        return self.define(
            type, f"mlir.{self.choices.one_of(('undef', 'poison', 'zero'))} : {type}"
        )

    def place(self) -> tuple[str, _Aggregate, list[int], _Type]:
        """An aggregate and its type, and a position in it and the type there."""
        name, whole = self.choices.recent([v for v in self.values if isinstance(v[1], _Aggregate)])
        position, member = [], whole
        while isinstance(member, _Aggregate) and not (position and self.choices.one_in(3)):
            position.append(self.choices.below(len(member.members)))
            member = member.members[position[-1]]
        return name, whole, position, member

    def insert(self) -> None:
        name, whole, position, member = self.place()
        self.define(whole, f"insertvalue {self.value(member)}, {name}{position} : {whole}")

    def extract(self) -> None:
        name, whole, position, member = self.place()
        self.define(member, f"extractvalue {name}{position} : {whole}")

    def compute(self) -> None:
        type = self.choices.one_of(("i32", "f32"))
        name = self.choices.one_of(_ARITHMETIC[type])
        self.define(type, f"{name} {self.value(type)}, {self.value(type)} : {type}")

    def start_over(self) -> None:
        self.uniform(self.choices.one_of((_WHOLE, _PAIR, _ROW)))

    def branch(self) -> None:
        """Two paths that meet again, each with an aggregate for the block's argument."""
        label, passed = len(self.lines), f"{self.value(_WHOLE)} : {_WHOLE}"
        self.lines.append(f"  llvm.cond_br %flag, ^side{label}, ^join{label}({passed})")
        self.lines.append(f"^side{label}:")
        outside = list(self.values)
        self.insert()
        self.lines.append(f"  llvm.br ^join{label}({self.value(_WHOLE)} : {_WHOLE})")
        self.lines.append(f"^join{label}(%joined{label}: {_WHOLE}):")
        self.values = [*outside, (f"%joined{label}", _WHOLE)]


_STATEMENTS = (
    *[_Function.insert] * 6,
    *[_Function.extract] * 5,
    _Function.compute,
    _Function.start_over,
    _Function.branch,
)


def aggregate_function(tape: Tape) -> str:
    function = _Function()
    for step in tape:
        function.choices = Choices(step)
        for _ in range(2):
            function.choices.one_of(_STATEMENTS)(function)
    # It returns every scalar, so that a wrong one shows, but only the last aggregate.
    scalars = [value for value in function.values if isinstance(value[1], str)]
    returned = [*scalars, (function.value(_WHOLE), _WHOLE)]
    type = _Aggregate(tuple(type for _, type in returned))
    result = function.uniform(type)
    for index, (name, _) in enumerate(returned):
        result = function.define(type, f"insertvalue {name}, {result}[{index}] : {type}")
    head = f"llvm.func @f(%flag: i1, %i: i32, %f: f32, %whole: {_WHOLE}) -> {type} {{"
    return "\n".join([head, *function.lines, f"  llvm.return {result} : {type}", "}", ""])
