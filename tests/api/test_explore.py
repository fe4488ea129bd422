import signal
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest

import kentron
from kentron.api.explore import prepared_as_given
from kentron.explorer.lesson import lesson_for
from tests.explorer.serving import lesson_on


def test_a_notebook_gets_the_page_inline(monkeypatch):
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=object())))
    assert kentron.explore([[1.5], [2.25], [7.0]])._repr_html_().startswith("<iframe")


def test_a_page_to_pass_on_holds_only_what_was_named():
    assert len(lesson_on([[1.5], [2.25], [7.0]], offline=True).datasets) == 1


def test_an_option_that_would_do_nothing_is_refused():
    with pytest.raises(TypeError, match="no option effort"):
        kentron.explore([[1.5], [2.25]], effort=2)
    with pytest.raises(kentron.InputError, match="need a file"):
        kentron.explore(columns=["a"])


def test_the_real_tables_are_examples_too():
    assert lesson_for(prepared_as_given(None, "wine", {}), "wine", None, False).datasets[0].values.shape == (178, 13)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": [["a", 1]]}, "no table of numbers"),
        ({"start": [[1, 2], [3, float("nan")]]}, "no table of numbers"),
        ({"start": [[1, 2]]}, "2 to 8 centers"),
        ({"seed": -1}, "whole number"),
        ({"seed": 0.5}, "whole number"),
        ({"scale": "auto"}, "z or none"),
    ],
)
def test_a_start_that_the_page_could_not_open_on_is_refused(options, cause):
    with pytest.raises(kentron.InputError, match=cause):
        kentron.explore(offline=True, **options)


@pytest.mark.parametrize("call", ["serve()", "asyncio.run(inside_a_loop())"])
def test_the_server_answers_until_one_ctrl_c(call):
    script = (
        "import asyncio, contextlib, signal, webbrowser, kentron\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "webbrowser.open = lambda url: print(url, flush=True)\n"
        "def serve(): kentron.explore(example='nine-values'); print('stopped')\n"
        "async def inside_a_loop(): serve()\n"
        f"with contextlib.suppress(KeyboardInterrupt): {call}"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[4]
            opened = process.stdout.readline().strip()
            with httpx.Client(trust_env=False, timeout=30, follow_redirects=True) as client:
                page = client.get(opened)
                assert (page.url, "K-means, step by step" in page.text) == (url, True)
                assert client.get(opened).status_code == 403, "Other accounts can read a browser's command line."
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[0] == "stopped\n"
        finally:
            process.kill()
