"""Importing the saved objects into a running Kibana or OpenSearch Dashboards."""

import logging
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson
import urllib3
from elastic_transport.client_utils import basic_auth_to_header

from esknn.errors import StoreError
from esknn.kibana.links import base_address
from esknn.kibana.objects import SavedObject, to_ndjson
from esknn.stores.elastic.address import Credentials
from esknn.stores.elastic.connection import TIMEOUT_SECONDS

log = logging.getLogger("esknn")

_PREFIX = "ESKNN_KIBANA_"


def install(objects: Sequence[SavedObject], url: str) -> str:
    """Import the objects, in place of those of an earlier install, and return the dashboard's address."""
    base = base_address(url)
    reply = _upload(objects, url, base)
    if not reply["success"]:
        failures = (f"{entry['id']} ({entry['error']['type']})" for entry in reply.get("errors", ()))
        raise StoreError(f"{base} did not import {', '.join(failures) or 'the objects'}.")
    new_ids = {entry["id"]: entry.get("destinationId") for entry in reply.get("successResults", ())}
    if any(new_ids.values()):
        log.warning(
            "Another space has these objects, and links to Discover work only there. "
            "For links to this space, give it a results index of its own with --results."
        )
    dashboard = next(saved["id"] for saved in objects if saved["type"] == "dashboard")
    return f"{base}/app/dashboards#/view/{new_ids.get(dashboard) or dashboard}"


def _upload(objects: Sequence[SavedObject], url: str, base: str) -> dict[str, Any]:
    credentials = Credentials.from_environment((_PREFIX, "ESKNN_"))
    login, authorization = urlsplit(url.strip()), credentials.authorization
    if login.username:
        authorization = basic_auth_to_header((unquote(login.username), unquote(login.password or "")))
    # Each product insists on its own header, so sending only one keeps the wrong flavour out.
    guard = "kbn-xsrf" if "typeMigrationVersion" in objects[0] else "osd-xsrf"
    try:
        with urllib3.PoolManager(ca_certs=credentials.ca_file) as pool:
            response = pool.request(
                "POST",
                f"{base}/api/saved_objects/_import?overwrite=true",
                fields={"file": ("esknn.ndjson", to_ndjson(objects), "application/ndjson")},
                headers={guard: "true"} | ({"authorization": authorization} if authorization else {}),
                timeout=TIMEOUT_SECONDS,
                retries=False,
            )
    except urllib3.exceptions.SSLError as error:
        raise StoreError(
            f"No trusted TLS connection to {base}: {error}. "
            f"If your own authority signed its certificate, name that in {_PREFIX}CA_FILE."
        ) from None
    except urllib3.exceptions.HTTPError:
        raise StoreError(f"Cannot reach {base}. Is it running, and is the address right?") from None
    try:
        reply = orjson.loads(response.data)
    except orjson.JSONDecodeError:
        reply = None
    if not isinstance(reply, dict):
        reply = {}
    if response.status != 200 or "success" not in reply:
        raise StoreError(_refusal(base, response.status, str(reply.get("message", ""))))
    return reply


def _refusal(base: str, status: int, message: str) -> str:
    if "osd-xsrf" in message:
        return f"{base} is OpenSearch Dashboards. Use --flavour opensearch."
    if "kbn-xsrf" in message:
        return f"{base} is Kibana. Use --flavour kibana."
    if status == 401:
        return (
            f"{base} wants valid credentials. Set {_PREFIX}API_KEY, or {_PREFIX}USER and {_PREFIX}PASSWORD."
        )
    if message and status != 404:
        return f"{base} refused the import ({status}): {message[:500]}"
    return f"{base} does not answer as Kibana does ({status}). Check the port, the base path and the space."
