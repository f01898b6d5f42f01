"""The HTTP API and the review screen."""

from esknn.web.app import create_app
from esknn.web.guard import Access
from esknn.web.server import serve

__all__ = ["Access", "create_app", "serve"]
