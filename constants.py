"""Tuning for `python main.py`. Edit the values; they take effect on the next run."""


class IntegrationConstants:
    # Retries after a server error or a broken connection. Waiting out a 429 has its own time budget.
    MAX_RETRIES = 3

    # Checks per bulk call. All their attributes go in one call, of 1,000 items at most.
    BATCH_SIZE = 50

    # Items per page, from 10 to 1,000.
    DEFAULT_PAGE_SIZE = 1000

    # First wait, in seconds, after a 429 without Retry-After.
    RATE_LIMIT_DELAY = 2

    # Entries in each look-up cache. A small value may cost requests, never correctness.
    CACHE_MAX_SIZE = 128
