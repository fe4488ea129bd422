"""The local server: one page and three questions, on loopback and behind a token. It reads no file on request."""

import os
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route

from kentron.errors import InputError
from kentron.explorer.access import RequireToken, Secrets
from kentron.explorer.lesson import Lesson
from kentron.explorer.page import served_page
from kentron.explorer.requests import MOST_REQUEST_BYTES, Fields, read_choice, read_fields, read_start, read_swaps
from kentron.explorer.scene import Scene

_LOOPBACK = "127.0.0.1"


class LocalServer:
    """Listens from the moment it is made, so that a browser may be sent to `url` before `run` is called."""

    def __init__(self, lesson: Lesson, port: int = 0) -> None:
        secrets = Secrets()
        app = application(lesson, secrets)
        config = uvicorn.Config(app, log_config=None, log_level="warning", lifespan="off", ws="none")
        self._server = uvicorn.Server(config)
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except (OSError, OverflowError) as error:
            cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else "no such port"
            raise InputError(f"Cannot listen on port {port}: {cause}. Name another with --port.") from error
        # Connections inherit this. Without it, each answer's body waits 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        origin = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}"
        self.url, self.single_use_url = f"{origin}/{secrets.token}/", f"{origin}/{secrets.ticket}/"

    def run(self) -> None:
        """The server has a thread of its own, as the caller's may be running an event loop. Signals still stop it."""
        with self._socket, self._server.capture_signals(), ThreadPoolExecutor(1) as pool:
            serving = pool.submit(self._server.run, [self._socket])
            try:
                # On Windows, a wait with no limit holds signals back.
                while not wait([serving], timeout=0.2).done:
                    pass
            finally:
                self.stop()
            serving.result()

    def stop(self) -> None:
        self._server.should_exit = True


def application(lesson: Lesson, secrets: Secrets) -> Starlette:
    datasets = {dataset.key: dataset for dataset in lesson.datasets}
    page = served_page(lesson)
    scene_for = lru_cache(maxsize=8)(Scene)

    async def show_page(request: Request) -> Response:
        return HTMLResponse(page, headers={"Cache-Control": "no-store"})

    def question(path: str, answer: Callable[[Scene, Fields], Any]) -> Route:
        def respond(body: bytes) -> Response:
            try:
                fields = read_fields(body)
                return JSONResponse(answer(scene_for(read_choice(fields, datasets)), fields))
            except InputError as error:
                raise HTTPException(400, str(error)) from error

        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(respond, await _read_body(request))

        return Route(path, endpoint, methods=["POST"])

    routes = [
        Route("/", show_page),
        question("/scene", lambda scene, _: scene.describe()),
        question("/best", lambda scene, _: scene.describe_best()),
        question("/run", _run),
    ]
    # Another site could otherwise point its own name at 127.0.0.1, and be of one origin with the page.
    own_host = Middleware(TrustedHostMiddleware, allowed_hosts=[_LOOPBACK, "localhost"])
    return Starlette(
        routes=[Mount(f"/{secrets.token}", routes=routes)],
        middleware=[own_host, Middleware(RequireToken, secrets=secrets)],
    )


def _run(scene: Scene, fields: Fields) -> dict[str, list[Any]]:
    swaps = read_swaps(fields)
    return scene.run(read_start(fields, scene), goes_on=lambda ends: len(ends) <= swaps)


async def _read_body(request: Request) -> bytes:
    # A browser lets another site send this type only with the server's consent, which is never given.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "The request must be sent as application/json.")
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_REQUEST_BYTES:
                raise HTTPException(413, f"The request is over the limit of {MOST_REQUEST_BYTES:,} bytes.")
    except ClientDisconnect as error:
        raise HTTPException(400, "The request was cut short.") from error
    return body
