"""Requests to a Viver server, tried again where that is safe."""

import uuid
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

PAGE_SIZE = 1000
CONNECT_SECONDS = 10
PASSING_STATUSES = (429, 503, 504)

_growing_wait = wait_random_exponential(multiplier=0.25, max=10)


class ClientError(Exception):
    """What the server said was wrong. `status` is that of its reply, or None if none came."""

    def __init__(
        self, message: str, status: int | None = None, *, is_passing: bool = False, wait: float = 0
    ) -> None:
        super().__init__(message)
        self.status = status
        self.is_passing = is_passing
        self.wait = wait  # the seconds that the server asks for


def _seconds_to_wait(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return (error.wait if isinstance(error, ClientError) else 0) + _growing_wait(state)


class Connection:
    """Threads may share one."""

    def __init__(self, url: str, token: str, *, patience: float) -> None:
        self.url = url.strip().rstrip("/").removesuffix("/api/v1")
        self.patience = patience
        self._was_reached = False
        headers = {"Authorization": f"Bearer {token.strip()}", "Accept": "application/json"}
        self._http = httpx2.Client(headers=headers, timeout=httpx2.Timeout(3700, connect=CONNECT_SECONDS))

    def close(self) -> None:
        self._http.close()

    def send(self, method: str, path: str, **options: Any) -> httpx2.Response:
        """`path` lies under /api/v1. Each try of a change has the same key, so the server makes it once."""
        headers = {} if method == "GET" else {"Idempotency-Key": str(uuid.uuid4())}
        return self._with_retries(method, f"{self.url}/api/v1{path}", headers=headers, **options)

    def download(self, address: str) -> bytes:
        """`address` is one that the server gave, or a path under the site."""
        return self._with_retries("GET", urljoin(f"{self.url}/", address)).content

    def call(self, method: str, path: str, **options: Any) -> Any:
        response = self.send(method, path, **options)
        return response.json() if response.content else None

    def listed(self, path: str, key: str, **query: Any) -> Iterator[Any]:
        """Every row of a list, page by page."""
        offset = 0
        while True:
            page = self.call("GET", path, params={**query, "limit": PAGE_SIZE, "offset": offset})
            yield from page[key]
            offset += len(page[key])
            if not page[key] or offset >= page["count"]:
                return

    def _with_retries(self, method: str, address: str, **options: Any) -> httpx2.Response:
        retrying = Retrying(
            retry=retry_if_exception(lambda error: isinstance(error, ClientError) and error.is_passing),
            wait=_seconds_to_wait,
            stop=stop_after_delay(self.patience),
            reraise=True,
        )
        return retrying(self._try, method, address, **options)

    def _try(self, method: str, address: str, **options: Any) -> httpx2.Response:
        try:
            response = self._http.request(method, address, **options)
        except httpx2.RequestError as error:
            # An address that has never answered is more likely wrong than restarting.
            is_passing = self._was_reached or not isinstance(
                error, httpx2.ConnectError | httpx2.UnsupportedProtocol
            )
            message = f"Cannot reach Viver at {self.url}: {error}. Is `viver serve` running there?"
            raise ClientError(message, is_passing=is_passing) from None
        self._was_reached = True
        if not response.is_success:
            raise _error_in(response)
        return response


def _error_in(response: httpx2.Response) -> ClientError:
    status = response.status_code
    asked_wait = response.headers.get("Retry-After", "")
    try:
        message = str(response.json()["detail"])
        is_passing = status in PASSING_STATUSES
    except (ValueError, LookupError, TypeError):  # a proxy's page, whose 502 means that Viver is restarting
        message = f"{response.url} answered {status} {response.reason_phrase}, and not as Viver would."
        is_passing = status in (*PASSING_STATUSES, 502)
    return ClientError(
        message, status, is_passing=is_passing, wait=int(asked_wait) if asked_wait.isdecimal() else 0
    )
