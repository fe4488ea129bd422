"""Reading in a process of its own, for the parsers that a damaged file can crash."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable

from kentron.errors import InputError
from kentron.tables.cells import Body


def read_apart(read: Callable[[], Body], damaged: InputError) -> Body:
    """What `read` gives or raises, or `damaged` if its process dies.

    multiprocessing would run the user's script again, and would let the parser's last words reach the terminal.
    """
    done = subprocess.run(
        [sys.executable, "-P", "-c", f"import {__name__} as child; child._serve()"],
        input=pickle.dumps(read),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )
    result = damaged if done.returncode else pickle.loads(done.stdout)
    if isinstance(result, Exception):
        raise result
    return result


def _serve() -> None:
    # What a parser prints must not mix with the result.
    with os.fdopen(os.dup(1), "wb") as results:
        os.dup2(2, 1)
        try:
            result = pickle.load(sys.stdin.buffer)()
        except Exception as error:
            result = error
        pickle.dump(result, results)
