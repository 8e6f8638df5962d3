"""The OpenAPI document: the fixed part, and a typed path for each policy and query."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from urllib.parse import quote

import yaml

from asp_policy._model.model import Model
from asp_policy._model.values import facts_schema
from asp_policy._service.arguments import ACTIONS, CHANGES, HTTP_QUERIES, POLICY_ROUTES, Schema
from asp_policy._service.describing import simple_claims

_SUMMARIES = {
    "check": "Say whether a claim is valid, invalid or open, and why",
    "verdict": "Give the verdict of `check`, without the work of explaining it",
    "decide": "Work out every output, as far as the facts settle it",
    "why": "Show how an output or a helper got its value, or why it has none",
    "select": "List every value of an input for which a claim is valid",
    "solve": "Find optimal worlds in which the goal holds",
    "configure": "Say which values the goal leaves possible, and why not the rest",
    "plan": "Find the shortest plan that meets the goal",
    "suggest": "Find the least changes to some facts that make a claim valid",
    "interview": "Give the next questions, and the result of the answers so far",
    "verify": "Judge an answer in prose, which a language model restates for the solver",
    "follows": "Say whether a response obeys an instruction",
}


@cache
def _fixed() -> str:
    return json.dumps(yaml.safe_load(files(__package__).joinpath("openapi.yaml").read_text("utf-8")))


def document(models: Sequence[Model], has_token: bool, has_data_token: bool = False) -> Schema:
    whole: Schema = json.loads(_fixed())
    whole["info"]["version"] = version("asppolicy")
    paths, schemas = whole["paths"], whole["components"]["schemas"]
    paths["/v1/follows"] = {"post": _operation("follows", "follows", {})}
    for model in models:
        label = re.sub(r"[^A-Za-z0-9_]", lambda found: f"-{ord(found[0]):x}-", model.name)
        schemas[f"{label}_facts"] = facts_schema(model)
        path = f"/v1/policies/{quote(model.name, safe='')}"
        described = {"operationId": f"{label}_describe", "summary": "Describe the policy"}
        paths[path] = {"get": {**described, "tags": [model.name], "responses": _responses("Description")}}
        parts = _parts(model, f"{label}_facts")
        for method in filter(_SUMMARIES.__contains__, POLICY_ROUTES):
            operation = _operation(f"{label}_{method}", method, parts)
            paths[f"{path}/{method}"] = {"post": {**operation, "tags": [model.name]}}
        if has_data_token and model.data:
            routes = {f"/{table}/{action}": "one" for table in model.data for action in ACTIONS}
            for route, kind in {"": "several", **routes}.items():
                paths[f"{path}/data{route}"] = {"post": _change(f"{label}_data{route}", kind, model.name)}
    for operations in paths.values():
        for operation in operations.values():
            operation["responses"] |= {
                kind: {"$ref": "#/components/responses/Error"} for kind in ("4XX", "5XX")
            }
    if has_token:
        whole["security"] = [{"token": []}]
        paths["/health"]["get"]["security"] = [{}, {"token": []}]
    return whole


def _parts(model: Model, facts: str) -> dict[str, Schema]:
    """What a policy adds to the schema of each key."""
    claims = {"examples": simple_claims(model)[:3]} if simple_claims(model) else {}
    return {"facts": {"anyOf": [_reference(facts), {"type": "null"}]}, "claim": claims, "goal": claims}


def _operation(name: str, method: str, parts: dict[str, Schema]) -> Schema:
    body: Schema = HTTP_QUERIES[method] | {"properties": {}}
    for key, schema in HTTP_QUERIES[method]["properties"].items():
        body["properties"][key] = schema = schema | parts.get(key, {})
        if key == "facts":
            del schema["type"]
        elif key not in body["required"]:
            schema["type"] = [schema["type"], "null"]
    responses = _responses(f"{method.capitalize()}Result")
    responses["200"]["headers"] = {
        "X-Policy-Digest": {"description": "Of the policy that answered.", "schema": {"type": "string"}},
        "X-Decision-Id": {
            "description": "In the decision log, if there is one.",
            "schema": {"type": "string"},
        },
    }
    return {
        "operationId": name,
        "summary": _SUMMARIES[method],
        "requestBody": {"required": True, "content": {"application/json": {"schema": body}}},
        "responses": responses,
    }


def _change(name: str, kind: str, tag: str) -> Schema:
    return {
        "operationId": name.replace("/", "_"),
        "summary": "Change the rows of a data table" if kind == "one" else "Make several changes at once",
        "tags": [tag],
        "security": [{"data_token": []}],
        "requestBody": {"required": True, "content": {"application/json": {"schema": CHANGES[kind]}}},
        "responses": _responses("DataResult"),
    }


def _responses(schema: str) -> Schema:
    return {
        "200": {"description": "The result.", "content": {"application/json": {"schema": _reference(schema)}}}
    }


def _reference(schema: str) -> Schema:
    return {"$ref": f"#/components/schemas/{schema}"}
