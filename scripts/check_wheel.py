"""Builds the wheel, installs it in a new environment outside the checkout, and uses it as a newcomer would.

`python -m scripts.check_wheel git+file:///path/to/checkout` installs from that instead.
"""

import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.opensearch import free_port

ROOT = Path(__file__).parent.parent
_START_SECONDS = 120


def main(source: str | None = None) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.chdir(folder)
        os.environ.pop("PYTHONPATH", None)
        uv = (sys.executable, "-m", "uv", "--quiet")
        if source is None:
            _run(*uv, "build", "--wheel", "--out-dir", folder, ROOT)
        _run(*uv, "venv", "--python", sys.executable, "venv")
        _run(*uv, "pip", "install", "--python", "venv", source or next(folder.glob("*.whl")))
        esknn, sample = folder / "venv/bin/esknn", next(folder.glob("venv/lib/*/site-packages/esknn/sample"))

        assert "r-precision" in _run(esknn, "demo").lower()
        _run(esknn, "index", sample / "archive.jsonl")
        assert json.loads(_run(esknn, "classify", "--text", "高校野球の決勝"))["categories"]
        _run(esknn, "evaluate", sample / "new.jsonl", "--report", "report.html")
        assert "<svg" in Path("report.html").read_text(encoding="utf-8")
        saved = _run(esknn, "kibana", "--archive", "http://localhost:9200/news")
        assert "dashboard" in {json.loads(line).get("type") for line in saved.splitlines()}
        assert "<script" in _first_page(esknn, sample / "new.jsonl")
    print("The installed package works.")


def _run(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, encoding="utf-8"
    ).stdout


def _first_page(esknn: Path, queue: Path) -> str:
    port, deadline = free_port(), time.monotonic() + _START_SECONDS
    with subprocess.Popen([esknn, "serve", queue, "--port", str(port)]) as server:
        try:
            while server.poll() is None and time.monotonic() < deadline:
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/") as response:
                    return response.read().decode()
                time.sleep(0.2)
        finally:
            server.terminate()
    sys.exit("`esknn serve` gave no page.")


if __name__ == "__main__":
    main(*sys.argv[1:])
