"""Serves the portal as four files: the page, its style sheet, a script for the first screen and one for the rest.

Each request is a Lambda invocation, and a browser asks for all of a page's modules at once. Served singly they would
cost a cold start each, or be throttled under a new account's concurrency quota, so they are joined.

The console is served in the same way, from files of its own.
"""

import base64
import functools
import gzip
import hashlib
from collections.abc import Callable, Mapping
from typing import Any

from hookwell.portal import scripts

# There is no frame-ancestors: operators frame the portal, and a frame without a token can do nothing.
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
    "vary": "accept-encoding",
}
# The console's token reaches every workspace, and no page has a reason to frame it.
_CONSOLE_HEADERS = _HEADERS | {
    "content-security-policy": f"{_HEADERS['content-security-policy']}; frame-ancestors 'none'",
    "x-frame-options": "DENY",
}


def serve(path: str, headers: Mapping[str, str]) -> dict[str, Any] | None:
    """The API Gateway response to a GET of `path`, or None if there is no such file."""
    guards = _CONSOLE_HEADERS if path.startswith("/console") else _HEADERS
    if path in ("/portal", "/console"):
        # Relative, so that a custom domain's path prefix survives. Browsers keep the fragment.
        return {"statusCode": 308, "headers": {**guards, "location": f"{path[1:]}/"}, "body": ""}
    if path not in _FILES:
        return None
    body, etag = _content(path, compressed := "gzip" in headers.get("accept-encoding", ""))
    common = {**guards, "etag": etag}
    if etag in headers.get("if-none-match", ""):
        return {"statusCode": 304, "headers": common, "body": ""}
    encoding = {"content-encoding": "gzip"} if compressed else {}
    return {
        "statusCode": 200,
        "headers": {**common, **encoding, "content-type": f"{_FILES[path][0]}; charset=utf-8"},
        "body": body,
        "isBase64Encoded": True,
    }


@functools.cache
def _content(path: str, compressed: bool) -> tuple[str, str]:
    """A file's body in base64, and its ETag."""
    body = _FILES[path][1]().encode()
    if compressed:
        body = gzip.compress(body, mtime=0)
    return base64.b64encode(body).decode(), f'"{hashlib.sha256(body).hexdigest()[:32]}"'


# In the order of the cascade.
_SHEETS = ("base", "frame", "layout", "states", "controls", "forms", "pickers", "dialogs", "tables", "data", "charts")
_STYLES = [f"styles/{name}.css" for name in _SHEETS]
_FILES: dict[str, tuple[str, Callable[[], str]]] = {
    "/portal/": ("text/html", lambda: scripts.read("index.html")),
    "/portal/app.js": ("text/javascript", lambda: scripts.first("app.js")),
    "/portal/app.css": ("text/css", lambda: scripts.styles(*_STYLES)),
    "/console/": ("text/html", lambda: scripts.read("console/index.html")),
    "/console/app.js": ("text/javascript", lambda: scripts.whole("console/app.js")),
    "/console/app.css": ("text/css", lambda: scripts.styles(*_STYLES, "console/console.css")),
    **{
        f"/portal/rest.{language}.js": (
            "text/javascript",
            functools.partial(scripts.rest, "rest.js", after="app.js", language=language),
        )
        for language in scripts.LANGUAGES
    },
}
