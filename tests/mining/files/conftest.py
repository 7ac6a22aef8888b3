import pytest


@pytest.fixture
def saved(tmp_path):
    def save(content, name="orders.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
