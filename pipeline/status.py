"""The closed set of outcomes for a site."""

from enum import StrEnum


class Status(StrEnum):
    """Why a site has an answer or lacks one."""

    OK = "ok"
    PARTIAL = "partial"
    NOT_CRAWLED = "not_crawled"
    UNFINISHED = "unfinished"
    INVALID_SITE = "invalid_site"
    DNS_FAILURE = "dns_failure"
    CONNECTION_FAILED = "connection_failed"
    TLS_ERROR = "tls_error"
    TIMEOUT = "timeout"
    PRIVATE_ADDRESS = "private_address"
    ROBOTS = "robots"
    ROBOTS_UNREACHABLE = "robots_unreachable"
    TDM_RESERVED = "tdm_reserved"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    NOT_FOUND = "not_found"
    FORBIDDEN = "forbidden"
    REDIRECT_LOOP = "redirect_loop"
    NOT_HTML = "not_html"
    TOO_LARGE = "too_large"
    BOT_WALL = "bot_wall"
    PARKED = "parked"
    CONSENT_WALL = "consent_wall"
    AGE_GATE = "age_gate"
    UNAVAILABLE = "unavailable"
    NEEDS_JAVASCRIPT = "needs_javascript"
    TOO_LITTLE_TEXT = "too_little_text"
    UNFAMILIAR_TEXT = "unfamiliar_text"
    CRAWLER_ERROR = "crawler_error"

    @property
    def has_answer(self) -> bool:
        return self in (Status.OK, Status.PARTIAL)

    @property
    def retry_may_help(self) -> bool:
        return self in _PASSING


_PASSING = {
    Status.PARTIAL,
    Status.NOT_CRAWLED,
    Status.UNFINISHED,
    Status.CRAWLER_ERROR,
    Status.DNS_FAILURE,
    Status.CONNECTION_FAILED,
    Status.TIMEOUT,
    Status.ROBOTS_UNREACHABLE,
    Status.RATE_LIMITED,
    Status.SERVER_ERROR,
    Status.UNAVAILABLE,
}
