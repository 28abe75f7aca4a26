"""Preloaded by a session's scheduler. It guards the dashboard, and tells the session how the scheduler is reached."""

import json
import os
import pathlib
import ssl
from typing import Any

import dask
from distributed.node import ServerNode
from tornado.ioloop import PeriodicCallback

FOLDER = pathlib.Path(os.environ["BERTH_DIR"])
CERTIFICATE, KEY = str(FOLDER / "certificate.pem"), str(FOLDER / "key.pem")
LINK = os.environ.get("BERTH_LINK_DASHBOARD")

dask.config.set({"distributed.scheduler.dashboard.tls": {"cert": CERTIFICATE, "key": KEY, "ca-file": CERTIFICATE}})


def guarded(start: Any) -> Any:
    """Dask's own settings admit anyone, and dask_setup is called only once the port has been open for a while."""

    def start_guarded(server: Any, *args: Any, **options: Any) -> None:
        start(server, *args, **options)
        server.http_server.ssl_options.verify_mode = ssl.CERT_REQUIRED

    return start_guarded


ServerNode.start_http_server = guarded(ServerNode.start_http_server)  # type: ignore[method-assign]


def note_computing(scheduler: Any) -> None:
    """Tasks go on after the cell that submitted them has returned."""
    if any(worker.processing for worker in scheduler.workers.values()):
        (FOLDER / "computing").touch()


def dask_setup(scheduler: Any) -> None:
    # Without Bokeh there is no dashboard.
    has_dashboard = LINK and any("Bokeh" in type(pages).__name__ for pages in scheduler.http_application.applications)
    if not has_dashboard:
        scheduler.http_server.stop()

    tls = {"ca-file": CERTIFICATE, "client": {"cert": CERTIFICATE, "key": KEY}}
    settings: Any = {"comm": {"require-encryption": True, "tls": tls}}
    if has_dashboard:
        settings["dashboard"] = {"link": LINK}
    (FOLDER / "client.yaml").write_text(json.dumps({"scheduler-address": scheduler.address, "distributed": settings}))

    PeriodicCallback(lambda: note_computing(scheduler), 1000).start()
    (FOLDER / "scheduler").write_text(f"{scheduler.port} {scheduler.http_server.port if has_dashboard else ''}\n")
