"""Checks every JSON reply of the API, in every test, against the published OpenAPI schema.

tests/settings.py installs the middleware. This module is also a pytest plugin, so that a mismatch fails
its test even when it happened on a live server's thread.
"""

import json
from functools import cache

import pytest
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from tests.support.routes import template

JSON = "application/json"
ERROR = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}

mismatches = []


@cache
def published_schema():
    from viver.web.api_schema import SchemaGenerator

    return json.loads(json.dumps(SchemaGenerator().get_schema(public=True), default=str))


def closed(schema):
    """A copy in which an object that lists its keys allows no others."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {keyword: closed(value) for keyword, value in schema.items()}
    if schema.get("type") == "object" and "properties" in schema:
        copy.setdefault("additionalProperties", False)
    return copy


@cache
def _closed_components():
    return closed(published_schema()["components"])


def _declared_replies(method, route):
    operation = published_schema()["paths"].get(route, {}).get(method.lower(), {})
    return operation.get("responses", {})


@cache
def _validator(method, route, status):
    """None if the route declares no JSON for this status. Any route may give an error."""
    content = _declared_replies(method, route).get(str(status), {}).get("content", {})
    if JSON in content:
        schema = content[JSON]["schema"]
    elif status >= 400:
        schema = ERROR
    else:
        return None
    return Draft202012Validator({**closed(schema), "components": _closed_components()})


def _body(response):
    if not response.streaming:
        return response.content
    body = b"".join(response.streaming_content)
    response.streaming_content = [body]
    return body


def find_mismatch(method, route, response):
    """What is wrong with the reply, or None."""
    status = response.status_code
    if 200 <= status < 300 and str(status) not in _declared_replies(method, route):
        return "the schema does not declare this status"
    if not response.get("Content-Type", "").startswith(JSON):
        return None
    validator = _validator(method, route, status)
    if validator is None:
        is_download = response.get("Content-Disposition", "").startswith("attachment")
        return None if is_download else "the schema declares no JSON for this status"
    error = best_match(validator.iter_errors(json.loads(_body(response))))
    return None if error is None else f"at {error.json_path}, {error.message[:500]}"


def middleware(get_response):
    def check(request):
        response = get_response(request)
        if not request.path.startswith("/api/") or request.method in ("HEAD", "OPTIONS"):
            return response
        route = request.path
        if request.resolver_match:
            route = template(f"/{request.resolver_match.route}")
        mismatch = find_mismatch(request.method, route, response)
        if mismatch:
            mismatches.append(f"{request.method} {route} gave {response.status_code}, but {mismatch}")
            raise AssertionError(mismatches[-1])
        return response

    return check


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown():
    try:
        yield
    finally:
        found = mismatches.copy()
        mismatches.clear()
    if found:
        pytest.fail("\n".join(found), pytrace=False)
