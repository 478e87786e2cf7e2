"""A Postgres and an S3 of the tests' own, on loopback, that can be made to misbehave."""

import contextlib
import os
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from helpers import require


class Postgres:
    def __init__(self, folder):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        require(found, "Postgres")
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.programs, self.folder, self.port = Path(found).parent, folder, listener.getsockname()[1]
        self.user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        self.url = f"postgresql://test@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "--username", "test", "--auth", "trust", "--no-sync")

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.folder} -F")

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate", check=False)

    @contextlib.contextmanager
    def frozen(self):
        leader = psutil.Process(int((self.folder / "data" / "postmaster.pid").read_text().split()[0]))
        with contextlib.ExitStack() as stack:
            for process in (leader, *leader.children()):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.suspend()
                    stack.callback(process.resume)
            yield

    def _run(self, program, *arguments, check=True):
        command = [self.programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=check, capture_output=True)


class S3:
    """moto. `fault(request, forward)` may change a request, and may return a status to answer with in moto's place."""

    def __init__(self):
        from moto.server import DomainDispatcherApplication, create_backend_app
        from werkzeug.test import Client

        moto, one_at_a_time = Client(DomainDispatcherApplication(create_backend_app)), threading.Lock()
        self.fault = lambda request, forward: None
        store = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))

                def forward():
                    with one_at_a_time:
                        return moto.open(
                            self.path, store.url, method=self.command, headers=[*self.headers.items()], data=body
                        )

                if status := store.fault(self, forward):
                    headers, content = [("Content-Length", "0")], b""
                else:
                    reply = forward()
                    status, headers, content = reply.status_code, reply.headers, reply.data
                with contextlib.suppress(OSError):
                    self.send_response_only(status)
                    for name, value in (*headers, ("Connection", "close")):
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(content)

            do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        moto.post("/moto-api/reset", self.url)
        assert moto.put("/numerant", self.url).status_code == 200
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
