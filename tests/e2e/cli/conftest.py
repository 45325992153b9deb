import os

import pytest

from integration.sandbox import shop


@pytest.fixture
def stocked(sandbox):
    shop.stock(sandbox)
    return sandbox


@pytest.fixture
def signed_in(stocked):
    """The shop, with its URLs and credentials in the environment and nowhere else."""
    os.environ.update(
        COLLIBRA_BASE_URL=stocked.collibra_url,
        COLLIBRA_USERNAME=stocked.collibra.username,
        COLLIBRA_PASSWORD=stocked.collibra.password,
        SODA_BASE_URL=stocked.soda_url,
        SODA_API_KEY_ID=stocked.soda.api_key_id,
        SODA_API_KEY_SECRET=stocked.soda.api_key_secret,
    )
    return stocked
