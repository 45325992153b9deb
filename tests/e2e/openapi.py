"""Checks recorded requests and replies against an OpenAPI file. Unlike the file, it allows no unknown field."""

import re

from jsonschema import Draft7Validator, FormatChecker


class Specification:
    def __init__(self, document, prefix=""):
        self.paths = document["paths"]
        self.schemas = document["components"]["schemas"]
        self._prefix = prefix
        for name in self.schemas:
            self._close(name)
        # This comes second, because the subtypes first copy their base type's fields.
        for name in [name for name, schema in self.schemas.items() if "mapping" in schema.get("discriminator", {})]:
            self._choose_subtype(name)

    def faults(self, record):
        operation = self._operation(record)
        if operation is None:
            return [f"{record.method} {record.path} is not in the specification"]
        faults = list(self._query_faults(operation, record.query))
        if record.method != "GET":
            faults += self._faults(record.body, _json_schema(operation["requestBody"]))
        if record.status < 300:
            reply = operation["responses"].get(str(record.status)) or operation["responses"].get("default")
            if reply is None:
                faults.append(f"the status {record.status} is not in the specification")
            elif record.reply is not None:
                faults += self._faults(record.reply, _json_schema(reply))
        return [f"{record.method} {record.path}: {fault}" for fault in faults]

    def _operation(self, record):
        path = record.path.removeprefix(self._prefix)
        templates = (each for each in self.paths if re.fullmatch(re.sub(r"\{\w+\}", "[0-9a-f-]{36}", each), path))
        return next(filter(None, (self.paths[each].get(record.method.lower()) for each in templates)), None)

    def _query_faults(self, operation, query):
        parameters = [each for each in operation.get("parameters", ()) if each["in"] == "query"]
        for each in parameters:
            if each.get("required") and each["name"] not in query:
                yield f"the required parameter {each['name']} is missing"
        known = {each["name"]: each["schema"] for each in parameters}
        for name, texts in query.items():
            if name not in known:
                yield f"the parameter {name} is not in the specification"
                continue
            values = [_typed(text, known[name].get("items", known[name])) for text in texts]
            yield from self._faults(values if "items" in known[name] or len(values) > 1 else values[0], known[name])

    def _faults(self, value, schema):
        validator = Draft7Validator({**schema, "components": {"schemas": self.schemas}}, format_checker=FormatChecker())
        return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]

    def _close(self, name):
        schema = self.schemas[name]
        # In reverse, so that a subtype's own field replaces the one that it inherits.
        for part in reversed(schema.pop("allOf", ())):
            part = self._close(part["$ref"].rpartition("/")[2]) if "$ref" in part else part
            schema["properties"] = {**part.get("properties", {}), **schema.get("properties", {})}
        if schema.get("properties"):
            schema.setdefault("additionalProperties", False)
        return schema

    def _choose_subtype(self, name):
        """JSON Schema ignores OpenAPI's discriminator, so it is rewritten as one condition for each subtype."""
        schema = self.schemas[name]
        field, subtypes = schema["discriminator"]["propertyName"], schema["discriminator"]["mapping"]
        for kind, subtype in subtypes.items():
            is_of_kind = {"required": [field], "properties": {field: {"const": kind}}}
            schema = {"if": is_of_kind, "then": {"$ref": subtype}, "else": schema}
        self.schemas[name] = schema


def _json_schema(body):
    return body["content"]["application/json"]["schema"]


def _typed(text, schema):
    if schema.get("type") == "integer":
        return int(text)
    return {"true": True, "false": False}.get(text, text) if schema.get("type") == "boolean" else text
