"""Prints the assembly of the screens for an Arm system, on a CPU that cannot run it."""

import sys
from contextlib import suppress

import llvmlite.binding as llvm
import numpy as np

from tests.engine.arm_reports import REPORTS, cpu_of

TRIPLE, FEATURES, _ = REPORTS[sys.argv[1]]


class Printed(BaseException):
    pass


def print_in_place_of_compiling(library):
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(features=FEATURES)  # As Numba would.
    module = library._final_module.clone()
    module.triple, module.data_layout = TRIPLE, str(machine.target_data)
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    builder.getModulePassManager().run(module, builder)
    print(machine.emit_assembly(module))
    raise Printed


class ArmLibrary:
    """The host can make no machine code for Arm. So a helper stays LLVM code, and a kernel is printed."""

    def _optimize_functions(self, module):
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self):
        if any(function.name.startswith("_ZN7cpython") for function in self._final_module.functions):
            print_in_place_of_compiling(self)

    def _finalize_specific(self):
        self._finalized = True
        self._get_module_for_linking()  # Keeps the copy that callers get.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_specific()


if __name__ == "__main__":
    sys.modules["kentron.engine.vectors.cpu"] = cpu_of(sys.argv[1])
    from kentron.engine import compiling
    from kentron.engine.float32.row_screen import RowScreen
    from kentron.engine.float32.screen import FloatScreen
    from kentron.engine.int8.screen import ByteScreen
    from kentron.engine.passes import no_labels
    from kentron.engine.sums import NO_ACCUMULATOR
    from kentron.rows import as_rows

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    compiling._Library = type("ArmLibrary", (ArmLibrary, compiling._Library), {})
    rows, centers, labels = as_rows(np.zeros((16, 16))), np.zeros((2, 16)), no_labels(16)
    arguments = rows.source, rows.frame, centers, labels, False, 1
    for screen in FloatScreen(*arguments), RowScreen(*arguments), ByteScreen(*arguments):
        with suppress(Printed):
            screen.assign(screen.scratch(), NO_ACCUMULATOR, 0, 16)
