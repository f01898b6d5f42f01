"""A real OpenSearch for the tests and benchmarks, installed from conda-forge on first use.

`python -m scripts.opensearch` runs one until it is interrupted.
"""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click
import platformdirs

VERSIONS = {"3.5": "3.5.0", "2.19": "2.19.1"}
DEFAULT_VERSION = "3.5"
START_SECONDS = 300

# OpenSearch refuses to run as root, and the user that it runs as instead cannot enter root's home.
_NOBODY = 65534
_IS_ROOT = os.geteuid() == 0
_CACHE = platformdirs.site_cache_path("esknn") if _IS_ROOT else platformdirs.user_cache_path("esknn")
# These options would write into the installation.
_UNWANTED_JVM_OPTIONS = ("gc.log", "HeapDump", "ErrorFile")


def install(version: str = DEFAULT_VERSION) -> Path:
    prefix = _CACHE / f"opensearch-{VERSIONS[version]}"
    # The package lacks this folder, and start-up needs it. Made last, it also marks a whole installation.
    plugins = prefix / "libexec/opensearch/plugins"
    if not plugins.exists():
        print(f"Installing OpenSearch {version} in {prefix} (about 400 MB to download).", file=sys.stderr)
        asyncio.run(_download([f"opensearch=={VERSIONS[version]}", "openjdk=21"], prefix))
        plugins.mkdir(exist_ok=True)
    return prefix


async def _download(specs: Sequence[str], prefix: Path) -> None:
    import rattler

    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, cache_dir=_CACHE / "packages", show_progress=False)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Node:
    """One server process, with its data in `folder`."""

    def __init__(self, version: str, folder: Path, heap: str, port: int, settings: Mapping[str, object]):
        self.url = f"http://127.0.0.1:{port}"
        self._prefix, self._folder, self._heap = install(version), folder, heap
        self._settings = {
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "network.host": "127.0.0.1",
            "http.port": port,
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            **settings,
        }

    def start(self) -> None:
        self._configure()
        environment = os.environ | {
            "OPENSEARCH_JAVA_HOME": str(self._prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self._folder / "config"),
            "OPENSEARCH_TMPDIR": str(self._folder / "tmp"),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{self._heap} -Xmx{self._heap}",
        }
        with (self._folder / "output.log").open("wb") as output:
            self._process = subprocess.Popen(
                [self._prefix / "bin/opensearch", *(f"-E{k}={v}" for k, v in self._settings.items())],
                env=environment,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                **({"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if _IS_ROOT else {}),
            )

    def wait(self, nodes: int = 1, status: str = "yellow") -> None:
        health = f"{self.url}/_cluster/health?wait_for_nodes={nodes}&wait_for_status={status}&timeout=2s"
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), urllib.request.urlopen(health, timeout=10):
                return
            time.sleep(0.25)
        raise RuntimeError(f"OpenSearch did not start:\n{(self._folder / 'output.log').read_text()[-3000:]}")

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()

    def kill(self) -> None:
        """As in a power cut."""
        self._process.kill()
        self._process.wait()

    def _configure(self) -> None:
        for name in ("data", "logs", "tmp"):
            (self._folder / name).mkdir(parents=True, exist_ok=True)
        config = self._folder / "config"
        shutil.copytree(self._prefix / "libexec/opensearch/config", config, dirs_exist_ok=True)
        options = (config / "jvm.options").read_text().splitlines()
        kept = [line for line in options if not any(word in line for word in _UNWANTED_JVM_OPTIONS)]
        (config / "jvm.options").write_text("\n".join(kept))
        if _IS_ROOT:
            for path in (self._folder, *self._folder.rglob("*")):
                os.chown(path, _NOBODY, _NOBODY)


@contextmanager
def cluster(
    size: int = 1,
    version: str = DEFAULT_VERSION,
    *,
    heap: str = "512m",
    port: int | None = None,
    folder: Path | None = None,
) -> Iterator[list[Node]]:
    """Running nodes. Their indices are lost afterwards, unless they are in `folder`."""
    with ExitStack() as stack:
        if folder is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="esknn-opensearch-")))
            folder.chmod(0o755)
        transports = [free_port() for _ in range(size)]
        discovery = {
            "discovery.seed_hosts": ",".join(f"127.0.0.1:{transport}" for transport in transports),
            "cluster.initial_cluster_manager_nodes": "node-0",
        }
        nodes = []
        for number, transport in enumerate(transports):
            settings = {"node.name": f"node-{number}", "transport.port": transport}
            settings |= discovery if size > 1 else {"discovery.type": "single-node"}
            http = port + number if port else free_port()
            nodes.append(Node(version, folder / f"node-{number}", heap, http, settings))
            nodes[-1].start()
            stack.callback(nodes[-1].stop)
        for node in nodes:
            node.wait(size)
        yield nodes


@click.command(help=__doc__)
@click.option("--version", type=click.Choice(list(VERSIONS)), default=DEFAULT_VERSION, show_default=True)
@click.option("--port", default=9200, show_default=True)
@click.option("--heap", default="1g", show_default=True)
@click.option("--folder", type=click.Path(path_type=Path, resolve_path=True), help="Keep the indices here.")
def main(version: str, port: int, heap: str, folder: Path | None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with cluster(1, version, heap=heap, port=port, folder=folder) as [node], suppress(KeyboardInterrupt):
        print(f"OpenSearch {version} is at {node.url}", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
