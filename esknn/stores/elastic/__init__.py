"""Archives in Elasticsearch 8 and 9 and OpenSearch 2 and 3, all through one code path."""
