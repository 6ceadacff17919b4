"""Makes the API's OpenAPI schema."""

import threading
from typing import Any

from drf_spectacular import generators
from rest_framework.request import Request

_generating = threading.Lock()


class SchemaGenerator(generators.SchemaGenerator):
    """Works for one thread at a time, because drf-spectacular loads its extensions with no lock."""

    def get_schema(self, request: Request | None = None, public: bool = False) -> Any:
        with _generating:
            return super().get_schema(request, public)
