"""Who may use the local server. Every account on a computer can reach its ports, so the address holds a secret."""

from dataclasses import dataclass, field
from secrets import compare_digest, token_hex

from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from kentron.explorer.page import refusal_page

_TOKEN_BYTES = 16
_REFUSAL = (
    "This address lacks the token of the running explorer. Open the whole address that “kentron explore” printed."
)


@dataclass(frozen=True, repr=False)
class Secrets:
    token: str = field(default_factory=lambda: token_hex(_TOKEN_BYTES))
    ticket: str = field(default_factory=lambda: token_hex(_TOKEN_BYTES))
    """Leads to the token once. A browser is started with it, as other accounts can read a command line."""


class RequireToken:
    """Passes on the requests whose path starts with the token. A cookie would go to every other port as well."""

    def __init__(self, app: ASGIApp, secrets: Secrets) -> None:
        self._app, self._secrets, self._is_ticket_used = app, secrets, False
        self._refusal_page = refusal_page(_REFUSAL)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = scope["path"].removeprefix("/").partition("/")[0].encode()
        answer = self._app
        if not self._is_ticket_used and compare_digest(given, self._secrets.ticket.encode()):
            self._is_ticket_used = True
            answer = RedirectResponse(f"../{self._secrets.token}/")
        elif not compare_digest(given, self._secrets.token.encode()):
            is_visit = scope["method"] == "GET"
            answer = HTMLResponse(self._refusal_page, 403) if is_visit else PlainTextResponse(_REFUSAL, 403)
        await answer(scope, receive, send)
