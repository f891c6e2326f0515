"""Who may ask the server, and what its pages may do."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any other name could be a web site's, which its owner has pointed at this machine.
HOSTS = ("127.0.0.1", "localhost")
CONTENT_SECURITY_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # no text can become HTML
)
HEADERS = {
    "Content-Security-Policy": "; ".join(CONTENT_SECURITY_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # a user's pictures stay out of the browser's disk cache
}
NO_TOKEN = "This address lacks the token. Open the whole address that snellen explore printed."


class Tokens:
    """The secrets that an address may start with.

    They are in the path, because a browser sends its cookies to every port of a host.
    """

    def __init__(self) -> None:
        self.access = secrets.token_urlsafe(24)
        # For the command line that starts a browser, which other users can read. It works once.
        self.launch: str | None = secrets.token_urlsafe(24)


def guarded(app: ASGIApp, tokens: Tokens) -> ASGIApp:
    """The app, for requests that name this machine and have the token."""
    checked = TrustedHostMiddleware(_requiring_token(app, tokens), HOSTS, www_redirect=False)
    return _with_headers(checked)


def _requiring_token(app: ASGIApp, tokens: Tokens) -> ASGIApp:
    async def check(scope: Scope, receive: Receive, send: Send) -> None:
        given = scope["path"].removeprefix("/").partition("/")[0]
        if _is_equal(given, tokens.access):
            answer = app
        elif tokens.launch is not None and _is_equal(given, tokens.launch):
            tokens.launch = None
            answer = RedirectResponse(f"/{tokens.access}/")
        else:
            answer = PlainTextResponse(NO_TOKEN, 403)
        await answer(scope, receive, send)

    return check


def _is_equal(given: str, token: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, token)


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await app(scope, receive, send_with_headers)

    return answer
