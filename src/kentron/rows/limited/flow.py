"""Minimum-cost flow by OR-Tools, and the node prices that OR-Tools does not report."""

from typing import Any, NamedTuple

import numpy as np

from kentron.arrays import Counts
from kentron.engine.compiling import kernel
from kentron.errors import InputError


class Arcs(NamedTuple):
    tails: Counts
    heads: Counts
    capacities: Counts
    costs: Counts

    @classmethod
    def joined(cls, *groups: tuple[Any, Any, Any, Any]) -> "Arcs":
        """From groups of tails, heads, capacities and costs, in which one number may stand for all."""
        fields = zip(*(np.broadcast_arrays(*group) for group in groups), strict=True)
        return cls(*(np.concatenate(field, dtype=np.int64, casting="unsafe") for field in fields))


def new_solver() -> Any:
    try:
        from ortools.graph.python.min_cost_flow import SimpleMinCostFlow
    except ModuleNotFoundError as error:
        raise InputError(
            "Size limits need OR-Tools, which is not installed. Run pip install ortools, or"
            ' pip install ".[sizes]" in the Kentron checkout.'
        ) from error
    return SimpleMinCostFlow()


def highest_cost(n_nodes: int) -> int:
    """The solver multiplies costs by the number of nodes, and its prices must still fit in 64 bits."""
    return min(2**40, 2**56 // n_nodes)


def cheapest_flow(arcs: Arcs, supplies: Counts) -> tuple[Counts, Counts]:
    """The flow on each arc, and prices under which no change of flow pays: a unit pays the rise from tail to head."""
    solver = new_solver()
    numbers = solver.add_arcs_with_capacity_and_unit_cost(*arcs)
    solver.set_nodes_supplies(np.arange(len(supplies)), supplies)
    if (status := solver.solve()) != solver.OPTIMAL:
        raise RuntimeError(f"OR-Tools ended with {status} on a flow that has a solution.")
    flows, prices = solver.flows(numbers), np.zeros(len(supplies), np.int64)
    _raise_prices(arcs, flows, prices)
    return flows, prices


@kernel
def _raise_prices(arcs: Arcs, flows: Counts, prices: Counts) -> None:
    """Bellman-Ford on the residual graph. It ends because an optimal flow leaves no negative cycle."""
    raised = True
    while raised:
        raised = False
        for arc in range(len(flows)):
            tail, head = arcs.tails[arc], arcs.heads[arc]
            net = arcs.costs[arc] + prices[head] - prices[tail]
            if net < 0 and flows[arc] < arcs.capacities[arc]:
                prices[head] -= net
                raised = True
            elif net > 0 and flows[arc] > 0:
                prices[tail] += net
                raised = True
