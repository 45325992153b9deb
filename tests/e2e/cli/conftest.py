import os

import pytest

from integration.sandbox import shop


@pytest.fixture
def shop_sandbox(sandbox):
    shop.stock(sandbox)
    return sandbox


@pytest.fixture
def credentials(sandbox):
    """The sandbox's URLs and credentials, in the environment and nowhere else."""
    os.environ.update(
        COLLIBRA_BASE_URL=sandbox.collibra_url,
        COLLIBRA_USERNAME=sandbox.collibra.username,
        COLLIBRA_PASSWORD=sandbox.collibra.password,
        SODA_BASE_URL=sandbox.soda_url,
        SODA_API_KEY_ID=sandbox.soda.api_key_id,
        SODA_API_KEY_SECRET=sandbox.soda.api_key_secret,
    )


@pytest.fixture
def signed_in(shop_sandbox, credentials):
    return shop_sandbox
