"""Listening on a port until the process is told to stop."""

import gc
import logging
import os
import socket
from collections.abc import Iterable
from contextlib import suppress

import uvicorn

from esknn.archive import Archive
from esknn.articles import Article
from esknn.errors import EsknnError
from esknn.web.app import create_app
from esknn.web.guard import Access

log = logging.getLogger("esknn")

_SHUTDOWN_SECONDS = 10


class _Once(logging.Filter):
    """Each request says which model it used. Only a change is worth a line."""

    def __init__(self) -> None:
        super().__init__()
        self._latest = ""

    def filter(self, record: logging.LogRecord) -> bool:
        repeated, self._latest = record.getMessage() == self._latest, record.getMessage()
        return not repeated


def serve(archive: Archive, queue: Iterable[Article], port: int, access: Access) -> None:
    """Port 0 takes any free one. The address is logged once requests will be answered."""
    once = _Once()
    log.addFilter(once)
    try:
        with _listen(access.host, port) as listener:
            app = create_app(archive, queue, access)
            # Loads the dictionary, the model and the compiled loops, so that no editor waits for them.
            list(archive.classify(next(archive.store.articles(), Article(body="記事"))))
            # What is loaded by now stays for good, and collections that went through it would delay requests.
            gc.freeze()
            address, port = listener.getsockname()[:2]
            host = (
                "localhost" if address in ("0.0.0.0", "::") else f"[{address}]" if ":" in address else address
            )
            log.info("The review screen is at http://%s:%d/. Ctrl-C stops the server.", host, port)
            config = uvicorn.Config(
                app,
                log_level="warning",
                proxy_headers=False,
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            )
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
    finally:
        log.removeFilter(once)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(
            host, port, socket.AF_INET6 if ":" in host else socket.AF_INET
        )[0]
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        raise EsknnError(
            f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host."
        ) from error
    # Connections inherit this. Without it an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
