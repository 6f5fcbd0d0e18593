"""Random functions over arith, math, scf and cf, dense in things that fold or simplify."""

import random

_INTEGERS = ("i1", "i8", "i32", "i64")
_FLOATS = ("f16", "f32", "f64")
_WIDTHS = {name: int(name[1:]) for name in (*_INTEGERS, *_FLOATS)}
_INTEGER_OPS = (
    "addi subi addi subi muli andi ori xori shli shrsi shrui divsi divui remsi remui "
    "ceildivsi ceildivui floordivsi maxsi maxui minsi minui"
)
_FLOAT_OPS = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf"
_MATH_OPS = "absf ceil floor round roundeven trunc sqrt rsqrt exp exp2 log log2 sin cos erf tanh"
_INTEGER_ORDERS = "eq ne slt sle sgt sge ult ule ugt uge"
_FLOAT_ORDERS = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno"
_CASTS = {
    ("i", "i"): ("trunci", "bitcast", "extsi extui"),
    ("f", "f"): ("truncf", "bitcast", "extf"),
    ("i", "f"): ("sitofp uitofp", "sitofp uitofp bitcast", "sitofp uitofp"),
    ("f", "i"): ("fptosi fptoui", "fptosi fptoui bitcast", "fptosi fptoui"),
}
"""By the kinds of source and result: the casts to a narrower, an equally wide and a wider type."""
_SPECIAL_FLOATS = {
    "f16": ("0x7C00", "0xFC00", "0x7E00"),
    "f32": ("0x7F800000", "0xFF800000", "0x7FC00000"),
    "f64": ("0x7FF0000000000000", "0xFFF0000000000000", "0x7FF8000000000000"),
}


class _Function:
    def __init__(self, seed: int, types: tuple[str, ...], shape: str = "") -> None:
        self.random = random.Random(seed)
        self.types, self.shape = types, shape
        self.lines: list[str] = []
        self.count = 0
        self.scope = [(f"%{n}{t}", t) for t in dict.fromkeys(("i1", *types)) for n in "ab"]
        self.parameters = ", ".join(f"{name}: {self.spell(t)}" for name, t in self.scope)

    def spell(self, type: str) -> str:
        return f"tensor<{self.shape}{type}>" if self.shape else type

    def word(self, words: str) -> str:
        return self.random.choice(words.split())

    def fresh(self, type: str) -> str:
        self.count += 1
        self.scope.append((f"%v{self.count}", type))
        return f"%v{self.count}"

    def define(self, text: str, type: str) -> str:
        name = self.fresh(type)
        self.lines.append(f"{name} = {text}")
        return name

    def literal(self, type: str) -> str:
        if type == "i1":
            return self.word("true false")
        if type in _FLOATS:
            return self.word("0.0 -0.0 1.0 1.0 -2.5 0.1 300.0 " + " ".join(_SPECIAL_FLOATS[type]))
        half = 1 << _WIDTHS[type] - 1
        return self.word(f"0 0 1 1 -1 2 3 -7 24 {half - 1} {-half}")

    def constant(self, type: str) -> str:
        if self.random.random() < 0.03:
            return self.define(f"ub.poison : {self.spell(type)}", type)
        text = self.literal(type)
        if self.shape:
            text = self.random.choice((text, text, f"[{text}, {self.literal(type)}]"))
            return self.define(f"arith.constant dense<{text}> : {self.spell(type)}", type)
        return self.define(f"arith.constant {text}" + ("" if type == "i1" else f" : {type}"), type)

    def value(self, type: str, constants: float = 0.25) -> str:
        """Favours recent values, so that chains form."""
        if self.random.random() < constants:
            return self.constant(type)
        names = [name for name, found in self.scope if found == type]
        return names[-1 - min(int(self.random.expovariate(0.6)), len(names) - 1)]

    def passing(self, types: list[str]) -> str:
        values = ", ".join(self.value(type, 0.1) for type in types)
        return f"{values} : {', '.join(types)}" if types else ""

    def arithmetic(self) -> None:
        type, kind = self.random.choice(self.types), self.random.random()
        a, b, full, is_float = self.value(type), self.value(type), self.spell(type), type[0] == "f"
        if kind < 0.12:
            op, orders = ("cmpf", _FLOAT_ORDERS) if is_float else ("cmpi", _INTEGER_ORDERS)
            self.define(f"arith.{op} {self.word(orders)}, {a}, {b} : {full}", "i1")
        elif kind < 0.24:
            types = f"{self.spell('i1')}, {full}" if self.shape else full
            self.define(f"arith.select {self.value('i1', 0.1)}, {a}, {b} : {types}", type)
        elif kind < 0.5 and (to := self.random.choice(self.types)) != type:
            growth = (_WIDTHS[to] > _WIDTHS[type]) - (_WIDTHS[to] < _WIDTHS[type])
            cast = self.word(_CASTS[type[0], to[0]][growth + 1])
            self.define(f"arith.{cast} {a} : {full} to {self.spell(to)}", to)
        elif is_float and kind < 0.7:
            op = self.random.choice(("arith.negf", f"math.{self.word(_MATH_OPS)}"))
            self.define(f"{op} {a} : {full}", type)
        else:
            op = self.word(_FLOAT_OPS if is_float else _INTEGER_OPS)
            self.define(f"arith.{op} {a}, {b} : {full}", type)

    def statements(self, count: int, depth: int) -> None:
        for _ in range(count):
            kind = self.random.random()
            if depth and kind < 0.5:
                self.random.choice((self.branch, self.branch, self.loop, self.while_loop))(
                    depth - 1
                )
            elif kind < 0.6:
                self.lines.append(f"tt.store %p, {self.value('i32', 0)} : !tt.ptr<i32>")
            elif kind < 0.65:
                self.define("tt.load %p : !tt.ptr<i32>", "i32")
            elif kind < 0.72:
                self.define(f"arith.xori {self.value('i1', 0)}, %true : i1", "i1")
            else:
                self.arithmetic()

    def some_types(self) -> list[str]:
        return self.random.choices(("i32", "i32", "i1"), k=self.random.randrange(4))

    def region(
        self, header: str, inner: list[tuple[str, str]], depth: int, types: list[str]
    ) -> None:
        outside = len(self.scope)
        self.lines.append(header)
        self.scope += inner
        self.statements(self.random.randrange(3), depth)
        is_test = header.startswith("scf.while")
        ending = f"scf.condition({self.value('i1', 0.1)})" if is_test else "scf.yield"
        self.lines.append(f"{ending} {self.passing(types)}")
        del self.scope[outside:]

    def arguments(self, types: list[str]) -> list[tuple[str, str]]:
        """New names that are not in scope yet."""
        named = [(self.fresh(type), type) for type in types]
        del self.scope[len(self.scope) - len(named) :]
        return named

    def close(self, start: int, types: list[str]) -> None:
        self.lines.append("}")
        if types:
            self.lines[start] = f"{', '.join(map(self.fresh, types))} = {self.lines[start]}"

    def branch(self, depth: int) -> None:
        types, condition = self.some_types(), self.value("i1", 0.1)
        start = len(self.lines)
        self.region(f"scf.if {condition} -> ({', '.join(types)}) {{", [], depth, types)
        if types or self.random.random() < 0.5:
            self.region("} else {", [], depth, types)
        self.close(start, types)

    def loop(self, depth: int) -> None:
        types, bounds = self.some_types(), [self.value("i32", 0.5) for _ in range(2)]
        step = self.word("%c1 %c2 %ai32")
        counter, *carried = self.arguments(["i32", *types])
        inits = ", ".join(f"{name} = {self.value(type)}" for name, type in carried)
        header = f"scf.for {counter[0]} = {bounds[0]} to {bounds[1]} step {step}"
        header += f" iter_args({inits}) -> ({', '.join(types)})" if types else ""
        start = len(self.lines)
        self.region(f"{header} : i32 {{", [counter, *carried], depth, types)
        self.close(start, types)

    def while_loop(self, depth: int) -> None:
        entering, leaving = self.some_types(), self.some_types()
        before, after = self.arguments(entering), self.arguments(leaving)
        inits = ", ".join(f"{name} = {self.value(type)}" for name, type in before)
        signature = f"({', '.join(entering)}) -> ({', '.join(leaving)})"
        start = len(self.lines)
        self.region(f"scf.while ({inits}) : {signature} {{", before, depth, leaving)
        self.region(f"}} do {{ ^body{_declared(after)}:", after, depth, entering)
        self.close(start, leaving)

    def finish(self, name: str, types: list[str]) -> str:
        return (
            f"tt.func @{name}(%p: !tt.ptr<i32>, {self.parameters}) -> ({', '.join(types)}) {{\n"
            "%true = arith.constant true\n"
            "%c1 = arith.constant 1 : i32\n%c2 = arith.constant 2 : i32\n"
            + "\n".join(self.lines)
            + "\n}\n"
        )

    def returning_latest(self, name: str) -> str:
        names, types = zip(*[(value, self.spell(type)) for value, type in self.scope[-4:]])
        self.lines.append(f"tt.return {', '.join(names)} : {', '.join(types)}")
        return self.finish(name, list(types))


def _declared(arguments: list[tuple[str, str]]) -> str:
    return f"({', '.join(map(': '.join, arguments))})"


def arithmetic(seed: int) -> str:
    chooser = random.Random(-seed)
    types = tuple(chooser.sample((*_INTEGERS, *_FLOATS), chooser.randint(1, 3)))
    function = _Function(seed, types, chooser.choice(("", "", "2x")))
    for _ in range(6):
        function.arithmetic()
    return function.returning_latest(f"f{seed}")


def structured(seed: int) -> str:
    function = _Function(seed, ("i32",))
    function.statements(4, depth=2)
    return function.returning_latest(f"f{seed}")


def branching(seed: int) -> str:
    function = _Function(seed, ("i32",))
    signatures = [[], *(function.some_types()[:2] for _ in range(4))]
    outside = len(function.scope)

    def edge(source: int) -> str:
        target = function.random.randrange(source + 1 if function.random.random() < 0.9 else 1, 5)
        passed = function.passing(signatures[target])
        return f"^b{target}" + (f"({passed})" if passed else "")

    for index, types in enumerate(signatures):
        if index:
            arguments = function.arguments(types)
            function.lines.append(f"^b{index}{_declared(arguments)}:")
            function.scope += arguments
        function.statements(function.random.randrange(2), depth=0)
        kind = function.random.random()
        if index == 4 or (index and kind < 0.25):
            ending = f"tt.return {function.passing(['i32'])}"
        elif kind < 0.45:
            ending = f"cf.br {edge(index)}"
        else:
            ending = f"cf.cond_br {function.value('i1', 0.1)}, {edge(index)}, {edge(index)}"
        function.lines.append(ending)
        del function.scope[outside:]
    return function.finish(f"f{seed}", ["i32"])
