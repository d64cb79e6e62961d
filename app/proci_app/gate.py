"""Who gets in. Every request passes here first: pages, their socket, uploads and downloads."""

import hashlib
import hmac
from html import escape
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

SIGN_IN = """<!doctype html><html lang="en"><meta charset="utf-8"><title>ProCI</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 26rem; margin: 18vh auto; padding: 0 1rem }}
form {{ display: flex; gap: .5rem }} input {{ flex: 1; border: 1px solid gray }}
input, button {{ font: inherit; padding: .5rem .9rem; border-radius: .5rem }}
button {{ border: 0; background: #0F766E; color: white; cursor: pointer }}
</style>
<h1>ProCI</h1><p role="status">{message} Ask whoever started this app: it is printed in their terminal.</p>
<form>{kept}<input name="token" type="password" aria-label="Access token" placeholder="Access token" autofocus>
<button>Open</button></form></html>"""
PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}


class Gate:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token or ""
        # The browser keeps a digest rather than the token. Cookies ignore ports, so each token names its own.
        digest = hmac.new(self._token.encode(), b"proci cookie", hashlib.sha256).hexdigest()
        self._cookie, self._pass = f"proci-{digest[:8]}", digest[8:]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        await answer(scope, receive, send)

    def _answer(self, request: HTTPConnection) -> ASGIApp:
        known = not self._token or _same(request.cookies.get(self._cookie, ""), self._pass)
        if request.scope["type"] == "websocket":
            # Streamlit would let in a page from any other port of this machine, and browsers send it the cookie.
            origin, host = request.headers.get("origin"), request.headers.get("host")
            return self._app if known and (not origin or urlsplit(origin).netloc == host) else WebSocketClose(1008)
        offered = request.query_params.get("token") if self._token else None
        if offered is not None and _same(offered.strip(), self._token):
            return self._welcome(request)
        return self._app if known else _sign_in(request, refused=offered is not None)

    def _welcome(self, request: HTTPConnection) -> Response:
        """On to the same page without the token, so that it shows on no projector and in no shared link."""
        query = request.url.remove_query_params("token").query
        response = RedirectResponse(f"/{request.url.path.lstrip('/')}{query and '?'}{query}", 303, PRIVATE)
        secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        response.set_cookie(self._cookie, self._pass, httponly=True, samesite="lax", secure=secure)
        return response


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())


def _sign_in(request: HTTPConnection, refused: bool) -> Response:
    analysis = request.query_params.get("analysis")
    kept = f'<input type="hidden" name="analysis" value="{escape(analysis)}">' if analysis else ""
    message = "That is not the access token." if refused else "This app needs its access token."
    return HTMLResponse(SIGN_IN.format(message=message, kept=kept), 403, PRIVATE)
