"""One source for kernels on complete rows and on rows with blanks.

An argument that is None for complete rows tells the two apart by its type. So Numba compiles each case by itself, and
complete rows wait for no code that only blanks need.
"""

from typing import Any

from numba import types

from kentron.engine.vectors.emitter import Emitter, instruction


@instruction(lambda blanks, values, terms: terms)
def where_present(call: Emitter) -> Any:
    """where_present(blanks, values, terms): the terms, with zero where the value is NaN, unless `blanks` is None."""
    _, values, terms = call.values
    if isinstance(call.types[0], types.NoneType | types.Omitted):
        return terms
    return call.builder.select(call.compare("==", values, values), terms, terms.type(None))


def by_blanks(field: str, complete: Any, with_blanks: Any) -> Any:
    """A helper that is `complete` where this field of its first argument is None, and else `with_blanks`."""

    def helper_for(first: Any) -> Any:
        return complete if first[first.fields.index(field)] == types.none else with_blanks

    def result(*arguments: Any) -> Any:
        helper, plain = helper_for(arguments[0]), tuple(map(types.unliteral, arguments))
        return helper.typingctx.resolve_function_type(types.Dispatcher(helper), plain, {}).return_type

    @instruction(result)
    def chosen(call: Emitter) -> Any:
        signature = call.result(*map(types.unliteral, call.types))
        function = call.context.get_function(types.Dispatcher(helper_for(call.types[0])), signature)
        return function(call.builder, call.values)

    return chosen
