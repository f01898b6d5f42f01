"""A proxy in front of the real server, for what that lacks: TLS, logins, privileges and bad days."""

import re
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import orjson
import urllib3

from esknn.stores.elastic.address import Address, Credentials

# The endpoints whose actions are all under indices:data/read/, which is what the read privilege grants.
_READING = re.compile(r"/_(search|msearch|mget|termvectors|mtermvectors|field_caps|search/scroll)(\?|$)")
_VENDOR_TYPE = re.compile(r"vnd\.elasticsearch\+([\w-]+).*")


class Request(NamedTuple):
    method: str
    target: str
    body: bytes


def refusal(status, kind, reason):
    return status, orjson.dumps({"error": {"type": kind, "reason": reason}, "status": status})


class Proxy(ThreadingHTTPServer):
    def __init__(self, server, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.prefix = ""
        self.authorization = None
        self.is_read_only = False
        # Given a request and `forward`, returns a status and a body, or None to hang up.
        self.meddle = lambda request, forward: forward(request)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        address, credentials = Address.parse(f"{server}/index"), Credentials.from_environment()
        self._upstream = address.server
        self._login = address.authorization or credentials.authorization
        self._pool = urllib3.PoolManager(ca_certs=credentials.ca_file, maxsize=8)

    def answer(self, request, headers):
        def forward(request):
            sent = {"content-type": _VENDOR_TYPE.sub(r"\1", headers.get("content-type", "application/json"))}
            sent |= {"authorization": self._login} if self._login else {}
            url = self._upstream + request.target
            reply = self._pool.request(request.method, url, body=request.body or None, headers=sent)
            return reply.status, reply.data

        if not request.target.startswith(self.prefix):
            return 404, b"<html>Not found</html>"
        request = request._replace(target=request.target.removeprefix(self.prefix))
        self.requests.append(request)
        if self.authorization and headers["authorization"] != self.authorization:
            return refusal(401, "security_exception", "unable to authenticate")
        if self.is_read_only and not _READING.search(request.target):
            return refusal(403, "security_exception", f"action {request.target} is unauthorized")
        return self.meddle(request, forward)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        reply = self.server.answer(Request(self.command, self.path, body), self.headers)
        if reply is None:
            self.close_connection = True
            return
        status, body = reply
        self.send_response(status)
        self.send_header("content-type", "text/html" if body.startswith(b"<") else "application/json")
        self.send_header("content-length", str(len(body)))
        # Lets the tests use the official client.
        self.send_header("x-elastic-product", "Elasticsearch")
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def handle(self):
        with suppress(OSError):
            super().handle()

    def log_message(self, *arguments):
        pass


@contextmanager
def running_proxy(server, certificate=None):
    with Proxy(server, certificate) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
