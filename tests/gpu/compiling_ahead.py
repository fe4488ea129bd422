"""Compile each kernel for a GPU that is not there, just as the engine would launch it, and print what came of it.

python -m tests.gpu.compiling_ahead CAPABILITY SHARED_BYTES
"""

import json
import re
import sys
from types import SimpleNamespace

import numpy as np
import torch
import triton
from triton.backends.compiler import GPUTarget

from kentron.engine.gpu import coding, exact, passes, sums, survey
from kentron.engine.gpu.source import source_of


def report(kernel, grid):
    def compile_only(*arguments, **options):
        compiled = kernel.warmup(*arguments, grid=grid, **options)
        instructions = set(re.findall(r"^\s*(?:@\S+ +)?([a-z]+\.[\w.:]+)", compiled.asm["ptx"], re.MULTILINE))
        print(json.dumps([compiled.name, compiled.metadata.shared, sorted(instructions)]))

    return compile_only


def launch_all(values, k, weights):
    (n_rows, n_columns), source = values.shape, source_of(values, weights)
    centers, labels = torch.zeros((k, n_columns), dtype=torch.float64), torch.zeros(n_rows, dtype=torch.int32)
    frame = centers.new_zeros(n_columns + 1)
    labeller = passes.GpuLabeller(n_rows, n_columns, k, frame, tracks=True)
    labeller.aim(centers)
    labeller.label(source, coding.coded_rows(source, frame), labels, torch.zeros(n_rows))
    totals = sums.empty_sums(k, n_columns, weights is not None, np.ones(2), frame.device)
    sums.enter_moves(totals, source, weights, labels, labels)
    sums.take_means(totals, sums.new_outcome(k, n_columns, frame.device)[0], n_columns, weights is not None)
    survey.survey(source, weights, frame, centers.new_zeros((1, 4, n_columns)))
    exact.row_costs(source, centers, labels, centers.new_zeros(n_rows))
    exact.fill_table(source, centers, 1.0, False, centers.new_zeros((n_rows, k)))


if __name__ == "__main__":
    capability, shared = map(int, sys.argv[1:3])
    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
    )
    triton.runtime.driver.set_active(driver)
    triton.JITFunction.__getitem__ = report
    passes.shared_memory = lambda gpu: shared
    launch_all(torch.zeros((40, 320), dtype=torch.bfloat16), 1100, torch.ones(40, dtype=torch.float64))
    for width in 128, 256:
        frame = torch.zeros(width + 1, dtype=torch.float64)
        rows = coding.CodedRows(torch.zeros((40, width), dtype=torch.float16), torch.zeros(40), torch.zeros(40))
        passes.GpuLabeller(40, width, 4000, frame)._screen(rows, torch.zeros(40, dtype=torch.int32))
