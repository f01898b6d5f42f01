"""Suggestions and their neighbours in Kibana or OpenSearch Dashboards."""

from esknn.kibana.installing import install
from esknn.kibana.objects import saved_objects, to_ndjson

__all__ = ["install", "saved_objects", "to_ndjson"]
