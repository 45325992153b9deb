"""Tuning constants for `python main.py`. A key in the config's `tuning` section overrides its constant."""


class IntegrationConstants:
    # Retries after a server error, a connection error or an inconsistent paginated listing.
    # Retries after a 429 are limited by http.rate_limit_wait_seconds instead.
    MAX_RETRIES = 3

    # Checks per bulk request. Their attributes are sent together, up to 1,000 items per request.
    # Above 1, more checks share a request if only a few of their values change: up to ten values times this size.
    BATCH_SIZE = 50

    # Page size for pagination, from 10 to 1,000.
    DEFAULT_PAGE_SIZE = 1000

    # Initial backoff in seconds after a 429 without Retry-After.
    RATE_LIMIT_DELAY = 2

    # Entries in each lookup cache. A small value can cause more requests, but does not change the result.
    CACHE_MAX_SIZE = 128
