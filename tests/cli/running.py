"""Running the program in-process, as a shell would."""

from typing import NamedTuple

import pytest

from kentron.cli.app import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def run(capsys, *args):
    with pytest.raises(SystemExit) as ending:
        main([str(arg) for arg in args])
    return Outcome(ending.value.code, *capsys.readouterr())
