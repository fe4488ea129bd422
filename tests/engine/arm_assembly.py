"""Prints the Arm assembly of both screens, on a CPU that cannot run it."""

from contextlib import suppress

import llvmlite.binding as llvm
import numpy as np

from kentron.engine import pipeline
from kentron.engine.byte_screen import ByteScreen
from kentron.engine.float_screen import FloatScreen
from kentron.rows import as_rows

TRIPLE = "aarch64-unknown-linux-gnu"


class Printed(BaseException):
    pass


def print_in_place_of_compiling(library):
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(features="+neon,+dotprod")
    module = library._final_module.clone()
    module.triple, module.data_layout = TRIPLE, str(machine.target_data)
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    builder.getModulePassManager().run(module, builder)
    print(machine.emit_assembly(module))
    raise Printed


if __name__ == "__main__":
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    pipeline._KernelLibrary._optimize_final_module = print_in_place_of_compiling
    rows, labels = as_rows(np.zeros((16, 8))), np.zeros(16, np.int32)
    floats = FloatScreen(rows.source, rows.frame, 2, labels, labels)
    for screen in floats, ByteScreen(rows.source, rows.frame, np.zeros((2, 8)), labels, labels, 1):
        with suppress(Printed):
            screen.assign(screen.scratch(), 0, 16)
