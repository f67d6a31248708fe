"""The example, in a new environment for each way to install. These need a package index."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from rig import ROOT, Server, run


@pytest.mark.parametrize("source", ["folder", "wheel", "git"])
def test_the_example_runs_after_an_install(source: str, server: Server, tmp_path: Path) -> None:
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python, pip = tmp_path / "venv/bin/python", (sys.executable, "-m", "pip")
    package: Path | str = ROOT / "sdk/python"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, package)
        (package,) = tmp_path.glob("*-py3-none-any.whl")
    elif source == "git":  # a repository of the working tree, so that what is not yet committed is tested too
        clone = tmp_path / "clone"
        shutil.copytree(package, clone / "sdk/python")
        shutil.copy(ROOT / ".gitignore", clone)
        git = ("git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
        for command in (["init"], ["add", "."], ["commit", "-m", "test"]):
            run(*git, *command)
        package = f"git+{clone.as_uri()}#subdirectory=sdk/python"
    run(*pip, "--python", python, "install", "--no-compile", package)
    assert list(tmp_path.glob("venv/lib/*/site-packages/writ/py.typed"))

    server.govern()
    assert re.fullmatch(
        r"Refunded 19.90 USD for A-1.\n"
        r"refund did not run. It needs a person's approval: .*\n"
        r"refund did not run. It is blocked: .*\n",
        run(python, ROOT / "examples/python/agent.py"),
    )
    assert server.column("SELECT status FROM outcomes") == ["ok"]
