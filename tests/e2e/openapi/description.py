"""doc/openapi.yaml, read more strictly than a client would: an object has only the keys that it lists."""
from collections import namedtuple

import jsonschema
import yaml

Operation = namedtuple("Operation", "daemon method path role parameters raw")


class Description:
    def __init__(self, path):
        with open(path) as file:
            self.root = yaml.load(file, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self.operations = {
            (daemon, method.upper(), path): self._operation(daemon, method.upper(), path, self._inline(raw))
            for path, item in self.root["paths"].items() for method, raw in item.items()
            for daemon in raw["tags"]}

    @staticmethod
    def _operation(daemon, method, path, raw):
        own = raw.get("x-differs-on", {}).get(daemon, {})
        parameters = {parameter["name"]: parameter for parameter in raw.get("parameters", [])
                      if parameter["name"] not in own.get("lacks", [])}
        return Operation(daemon, method, path, own.get("role", raw["x-role"]), parameters, raw)

    def _inline(self, node):
        if isinstance(node, list):
            return [self._inline(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            kind, name = node["$ref"].split("/")[2:]
            return {"title": name, **self._inline(self.root["components"][kind][name])}
        node = {key: self._inline(value) for key, value in node.items()}
        for base in node.pop("allOf", []):
            node["properties"] = {**base["properties"], **node["properties"]}
            node["required"] = base.get("required", []) + node.get("required", [])
        return {"additionalProperties": False, **node} if "properties" in node else node


def alternatives(schema):
    return [leaf for part in schema.get("anyOf", []) for leaf in alternatives(part)] or [schema]


def faults(value, schema):
    return [f"{schema.get('title', '')}{''.join(f'.{step}' for step in error.path)}: {error.message}"
            for error in jsonschema.Draft202012Validator(schema).iter_errors(value)]
