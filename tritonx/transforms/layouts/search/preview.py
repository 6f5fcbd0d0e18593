"""What a function would cost under an assignment, worked out without changing it."""

from collections.abc import Hashable

from xdsl.ir import Operation, SSAValue

from tritonx.analysis.cost.pricing import LaidOut, Pricer, Step, as_laid_out
from tritonx.dialects.encodings import DistributedEncoding
from tritonx.ir.internals import used_value
from tritonx.ir.types import element_of, shape_of
from tritonx.transforms.layouts.search.ordering import AccessOrder
from tritonx.transforms.layouts.search.sites import (
    Layouts,
    Site,
    SiteGraph,
    is_plain_conversion,
    unconverted,
)


class Preview:
    def __init__(self, graph: SiteGraph, pricer: Pricer, order: AccessOrder) -> None:
        self._order = order
        self._graph = graph
        self._pricer = pricer
        self._known: dict[Hashable, list[Step]] = {}
        self._first_alike: dict[SSAValue, SSAValue] = {}
        """For a recomputable value, the first that differs from it at most in layout."""
        firsts: dict[Hashable, SSAValue] = {}
        for value, site in graph.recomputable.items():
            self._first_alike[value] = firsts.setdefault(self._without_layout(site.op), value)
        self._conversions: dict[LaidOut, Operation] = {
            LaidOut(self._origin(op.operands[0]), as_laid_out(op.results)[0].encoding): op
            for op in reversed(pricer.schedule.ops)
            if is_plain_conversion(op)
        }
        self._scalar_steps = [
            pricer.step(op, (), ())
            for op in pricer.schedule.ops
            if not as_laid_out((*op.operands, *op.results))
        ]

    def steps(self, layouts: Layouts) -> list[Step]:
        """The steps of the function that `apply_choice` would leave, in no order."""
        steps: list[Step] = []
        for site in self._graph.sites:
            steps += self._of_site(site, layouts.get(site, site.encoding))
        present = {result.tensor for step in steps for result in step.results}
        for step in steps:
            for tensor, _ in step.operands:
                if tensor not in present:
                    present.add(tensor)
                    steps += self._provide(tensor, layouts)
        steps += self._scalar_steps
        waits = {step.op for step in steps if step.is_barrier}
        moved = {site.op: new.linear_layout(shape_of(site.type)) for site, new in layouts.items()}
        missing = self._order.barriers_if(self._graph.function, moved, waits)
        return [*steps, *map(self._pricer.barrier_after, missing)]

    def _provide(self, tensor: LaidOut, layouts: Layouts) -> list[Step]:
        """Recomputes or converts a value for a site that needs it in another layout."""
        value, encoding = tensor
        if (site := self._graph.recomputable.get(value)) and site.needs(encoding) is not None:
            return self._of_site(site, encoding)
        own = self._graph.encoding_in(layouts, value)
        if own is encoding:
            return []
        if (key := (tensor, own)) not in self._known:
            place = self._conversions.get(tensor)
            self._known[key] = [self._pricer.conversion(LaidOut(value, own), tensor, place)]
        return self._known[key]

    def _of_site(self, site: Site, encoding: DistributedEncoding) -> list[Step]:
        if (steps := self._known.get((site, encoding))) is None:
            sources = (self._origin(used_value(use)) for use in site.uses)
            operands = [*map(LaidOut, sources, site.needs(encoding) or ())]
            results = [LaidOut(value, encoding) for value in site.values]
            if encoding is site.encoding:
                results = as_laid_out(site.values)
            if site.rule is not None:
                steps = [self._pricer.step(site.op, operands, results)]
            else:
                steps = [self._pricer.step(site.op, (), results)]
                for use, tensor in zip(site.uses, operands):
                    steps.append(self._pricer.step(use.operation, [tensor], ()))
            self._known[site, encoding] = steps
        return steps

    def _origin(self, value: SSAValue) -> SSAValue:
        value = unconverted(value)
        return self._first_alike.get(value, value)

    def _without_layout(self, op: Operation) -> Hashable:
        result = op.results[0].type
        entries = (op.properties | op.attributes).items()
        return (
            *(type(op), op.parent, shape_of(result), element_of(result)),
            *map(self._origin, op.operands),
            *((name, getattr(each, "elements", each)) for name, each in entries),
        )
