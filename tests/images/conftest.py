import pytest


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    """The Hub's client is replaced by one that serves `tmp_path`, and lists its requests."""
    requests = []

    def download(name, file):
        requests.append((name, file))
        if not (tmp_path / file).exists():
            raise ConnectionError("A long account of retries.\n" * 50)
        return str(tmp_path / file)

    monkeypatch.setattr(pytest.importorskip("huggingface_hub"), "hf_hub_download", download)
    return requests
