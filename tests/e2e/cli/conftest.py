import os

import pytest

from integration.sandbox import shop


@pytest.fixture
def shop_sandbox(sandbox):
    shop.stock(sandbox)
    return sandbox


@pytest.fixture
def signed_in(shop_sandbox):
    """The shop, with its URLs and credentials in the environment and nowhere else."""
    os.environ.update(
        COLLIBRA_BASE_URL=shop_sandbox.collibra_url,
        COLLIBRA_USERNAME=shop_sandbox.collibra.username,
        COLLIBRA_PASSWORD=shop_sandbox.collibra.password,
        SODA_BASE_URL=shop_sandbox.soda_url,
        SODA_API_KEY_ID=shop_sandbox.soda.api_key_id,
        SODA_API_KEY_SECRET=shop_sandbox.soda.api_key_secret,
    )
    return shop_sandbox
