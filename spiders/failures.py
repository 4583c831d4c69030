"""Why a request gave no page."""

from sitecensus.pipeline.status import Status

_BY_CODE = {
    401: Status.FORBIDDEN,
    402: Status.FORBIDDEN,
    403: Status.FORBIDDEN,
    406: Status.FORBIDDEN,
    407: Status.CONNECTION_FAILED,
    408: Status.TIMEOUT,
    429: Status.RATE_LIMITED,
    451: Status.FORBIDDEN,
    # No standard has it, but some large sites refuse crawlers with it.
    999: Status.FORBIDDEN,
}


class FetchError(Exception):
    """A failure of one address. `detail` never holds the address."""

    def __init__(
        self, status: Status, detail: str, retry_after_seconds: float = 0, was_sent: bool = True
    ) -> None:
        super().__init__(detail)
        self.status, self.detail = status, detail
        self.retry_after_seconds = retry_after_seconds
        self.was_sent = was_sent
        self.is_gone = False
        """Whether the server says that the very page asked for is no more."""
        self.origin: str | None = None
        """Where no answer was had, which a redirect may have led to."""

    def again(self) -> "FetchError":
        """The same failure, for a request that it spares."""
        return FetchError(self.status, self.detail, self.retry_after_seconds, was_sent=False)


class UnreachableError(FetchError):
    """No connection was made, so the failure is not one address's own."""


def http_failure(code: int, retry_after_seconds: float = 0) -> FetchError:
    status = _BY_CODE.get(code, Status.SERVER_ERROR if code >= 500 else Status.NOT_FOUND)
    if retry_after_seconds:
        status = Status.RATE_LIMITED
    return FetchError(status, f"HTTP {code}", retry_after_seconds)
