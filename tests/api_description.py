"""Checks requests against Elastic's description of its API, since the tests have only OpenSearch to run."""

import gzip
import re
from urllib.parse import parse_qsl, urlsplit

import orjson
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

FILE_NAME = "elasticsearch-8.15-openapi.json.gz"


class ApiDescription:
    def __init__(self, path):
        # As published, a value that fits two alternatives fails, which a plain bool query does.
        self._document = orjson.loads(gzip.decompress(path.read_bytes()).replace(b'"oneOf"', b'"anyOf"'))
        schemas = self._document["components"]["schemas"]
        # As published, a mistyped name passes.
        for name in (
            "_types.query_dsl:QueryContainer",
            "_global.msearch:MultisearchHeader",
            "_global.bulk:OperationContainer",
        ):
            schemas[name]["additionalProperties"] = False
        aggregation = "_types.aggregations:AggregationContainer"
        for name in ("_global.msearch:MultisearchBody", "_types.query_dsl:MoreLikeThisQuery", aggregation):
            schemas[name]["unevaluatedProperties"] = False
        # As published, no aggregation can have others inside it.
        schemas[aggregation]["allOf"][-1]["maxProperties"] = 2
        # Elasticsearch has had this filter since 1.x, but only later descriptions list it.
        bigrams = {"type": {"const": "cjk_bigram"}, "output_unigrams": {"type": "boolean"}}
        schemas["_types.analysis:TokenFilterDefinition"]["anyOf"].append(
            {"properties": bigrams, "additionalProperties": False}
        )
        # The description wants an id even beside an artificial document, which the server refuses.
        schemas["_global.mtermvectors:Operation"].pop("required", None)

    def check(self, method, target, body):
        """Fails unless the endpoint, its parameters and the body are all as described."""
        url = urlsplit(target)
        operation = self._operation(method, url.path)
        known = {self._resolve(parameter)["name"] for parameter in operation.get("parameters", ())}
        assert dict(parse_qsl(url.query)).keys() <= known | {"filter_path"}, target
        lines = [orjson.loads(line) for line in body.splitlines()]
        if url.path.endswith("/_msearch"):
            for header, search in zip(lines[::2], lines[1::2], strict=True):
                self.validate(header, "_global.msearch:MultisearchHeader")
                self.validate(search, "_global.msearch:MultisearchBody")
        elif url.path.endswith("/_bulk"):
            remaining = iter(lines)
            for action in remaining:
                self.validate(action, "_global.bulk:OperationContainer")
                assert "delete" in action or isinstance(next(remaining), dict)
        elif lines:
            schema = self._resolve(operation["requestBody"])["content"]["application/json"]["schema"]
            self.validate(lines[0], schema | {"unevaluatedProperties": False})

    def validate(self, value, schema):
        """`schema` is one, or the name of one."""
        schema = {"$ref": f"#/components/schemas/{schema}"} if isinstance(schema, str) else schema
        validator = Draft202012Validator(schema | {"components": self._document["components"]})
        error = best_match(validator.iter_errors(value))
        assert error is None, f"{error.json_path}: {error.message[:500]}"

    def _operation(self, method, path):
        for template, operations in self._document["paths"].items():
            if (
                re.fullmatch(re.sub(r"\{\w+\}", "[^/_][^/]*", template), path)
                and method.lower() in operations
            ):
                return operations[method.lower()]
        raise AssertionError(f"There is no {method} {path}")

    def _resolve(self, item):
        while "$ref" in item:
            _, _, section, name = item["$ref"].split("/")
            item = self._document["components"][section][name]
        return item
