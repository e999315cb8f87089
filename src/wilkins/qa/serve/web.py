"""The web page and its JSON API."""

import ipaddress
import json
import logging
import socket
from collections.abc import Callable, Sequence
from importlib.resources import files

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wilkins.errors import InputError, WilkinsError
from wilkins.qa.library import Library
from wilkins.qa.serve import replies

logger = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 2**20
_DEFAULT_CHARACTERS = 1_000_000
_DEFAULT_DOCUMENTS = 1_000
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


def _json(value: replies.Json, status: int = 200) -> Response:
    # A lone surrogate has no UTF-8 form, but its backslash escape is valid JSON.
    body = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
    return Response(body, status, _HEADERS, "application/json")


def _error(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    if isinstance(error, replies.UnknownDocumentError):
        return _json({"error": str(error)}, 404)
    return _json({"error": str(error)}, 400 if isinstance(error, InputError) else 500)


async def _question(request: Request) -> replies.Json:
    """The body of a request that carries a question."""
    # Another site's page can post a form here, but not this type without our consent.
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send the header Content-Type: application/json.")
    try:
        body = json.loads(await request.body())
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict) or not isinstance(body.get("question"), str):
        raise InputError('Send a JSON object such as {"question": "..."}.')
    return body


def _number(request: Request, name: str, default: int) -> int:
    try:
        return int(request.query_params.get(name, default))
    except ValueError:
        raise InputError(f"`{name}` must be a whole number.") from None


def _page_file(path: str, name: str, media_type: str) -> Route:
    content = (files("wilkins.qa.serve") / "page" / name).read_bytes()
    return Route(path, lambda _request: Response(content, 200, _HEADERS, media_type))


def create_app(library: Library, *, hosts: Sequence[str] = ()) -> Starlette:
    """The page and the API, for requests addressed to loopback or to one of `hosts`."""

    async def ask(request: Request) -> Response:
        body = await _question(request)
        return _json(await run_in_threadpool(replies.ask, library, body["question"]))

    async def search(request: Request) -> Response:
        body = await _question(request)
        k = body.get("k", 5)
        return _json(await run_in_threadpool(replies.search, library, body["question"], k))

    def documents(request: Request) -> Response:
        start, limit = _number(request, "start", 0), _number(request, "limit", _DEFAULT_DOCUMENTS)
        return _json(replies.documents(library, start, limit))

    def document(request: Request) -> Response:
        doc_id = request.query_params.get("doc_id", "")
        start, limit = _number(request, "start", 0), _number(request, "limit", _DEFAULT_CHARACTERS)
        return _json(replies.document(library, doc_id, start, limit))

    return Starlette(
        routes=[
            _page_file("/", "index.html", "text/html"),
            _page_file("/page.js", "page.js", "text/javascript"),
            _page_file("/page.css", "page.css", "text/css"),
            Route("/api/ask", ask, methods=["POST"]),
            Route("/api/search", search, methods=["POST"]),
            Route("/api/documents", documents),
            Route("/api/document", document),
        ],
        # Without this check, a site could point its own name at 127.0.0.1 and read the documents.
        middleware=[Middleware(TrustedHostMiddleware, [*_LOOPBACK_NAMES, *hosts], False)],
        exception_handlers={HTTPException: _error, WilkinsError: _error, Exception: _error},
        max_body_size=MAX_REQUEST_BYTES,
    )


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise WilkinsError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from error


def serve(
    library: Library,
    *,
    host: str,
    port: int,
    allowed_hosts: Sequence[str],
    ready: Callable[[str], None],
) -> None:
    """Serve until interrupted, after telling `ready` the page's address."""
    if any("*" in name for name in allowed_hosts):
        raise InputError("--allow-host takes a whole name or address, with no `*`.")
    with _listen(host, port) as listener:
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        if not address.is_loopback:
            logger.warning(
                "There is no login: whoever can reach this port can read the documents. "
                "Give --allow-host for each name or address that they will use."
            )
        name = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        app = create_app(library, hosts=[name, *allowed_hosts])
        ready(f"http://{name}:{port}/")
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
