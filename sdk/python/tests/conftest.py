import threading
from collections.abc import Iterator
from pathlib import Path

import pytest
from rig import ROOT, Proxy, Server, run


@pytest.fixture(scope="session")
def binary(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("bin") / "writ"
    run("go", "build", "-C", ROOT, "-o", path, "./cmd/writ")
    return path


@pytest.fixture
def server(binary: Path, tmp_path: Path) -> Iterator[Server]:
    server = Server(binary, tmp_path / "data")
    yield server
    server.stop()


@pytest.fixture(autouse=True)
def proxy(server: Server, monkeypatch: pytest.MonkeyPatch) -> Iterator[Proxy]:
    """Every test's settings lead here, and never to the user's own server."""
    with Proxy(server) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("WRIT_SERVER", proxy.url)
        monkeypatch.setenv("WRIT_API_KEY", server.key)
        yield proxy
        proxy.release.set()
        for thread in threading.enumerate():
            if thread.name == "writ":
                thread.join()
        proxy.shutdown()
