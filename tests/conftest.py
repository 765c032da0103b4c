from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from kit import AS_OF, OVERSAMPLED, OWN_NAMES, RENAMED
from sklearn.datasets import make_classification

import fraudsel as fs

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def outside():
    """The folder of outside data beside the checkout. Tests that ask for it skip when it is absent."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no outside data")
    return folder


@pytest.fixture(autouse=True)
def _private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))


@pytest.fixture(scope="session")
def small():
    """About 22,000 simulated rows over 112 days. Tests must not change it."""
    return fs.simulate(n_cards=110, n_terminals=3000, n_days=112, seed=3)


@pytest.fixture(scope="session")
def table():
    """An undated table of 1,500 rows with a text column and gaps."""
    X, y = make_classification(1500, n_features=5, weights=[0.9], random_state=0)
    frame = pd.DataFrame(X, columns=list("abcde")).assign(TX_FRAUD=y, TX_AMOUNT=np.exp(X[:, 0]) * 50)
    frame["shop"] = np.where(X[:, 1] > 0, "web", "till")
    frame.loc[::17, "e"] = np.nan
    return frame


@pytest.fixture(scope="session")
def run(small):
    """A selection on `small`, under a user's own column names."""
    tx = fs.as_transactions(small.rename(columns=RENAMED), OWN_NAMES)
    return fs.select(tx, [OVERSAMPLED], as_of=AS_OF, n_jobs=1)
