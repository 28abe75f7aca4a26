"""Read by a session's JupyterLab. It keeps the file "idle" for as long as nobody is using the session.

Jupyter's own last activity is no guide: it advances under an untouched tab, and stalls during a silent cell.
"""

import contextlib
import os
import pathlib
import threading
import time
from typing import Any

from jupyter_server.serverapp import ServerApp

FOLDER = pathlib.Path(os.environ["BERTH_DIR"])
EVERY = 2
# Use counts for so many seconds, so that Berth sees it between two looks.
LINGER = 10
# The share of one core above which what was started in a terminal, or left behind by a cell, is computing.
LEAST_LOAD = 0.1


def cpu_seconds() -> float:
    """Adds up those of all that the server has started."""
    import psutil  # noqa: PLC0415 - it comes with the Python kernel, and the server must start without it

    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def last_use(app: Any) -> float:
    kernels = [app.kernel_manager.get_kernel(name) for name in app.kernel_manager.list_kernel_ids()]
    if any(kernel.execution_state == "busy" for kernel in kernels):
        return time.time()
    manager = app.web_app.settings.get("terminal_manager")
    terminals = list(manager.terminals.values()) if manager else []
    times = [each.last_activity.timestamp() for each in kernels + terminals]
    times += [mark.stat().st_mtime for mark in (FOLDER / "computing", FOLDER / "saved") if mark.exists()]
    return float(max(times, default=0))


def watch() -> None:
    while not list(FOLDER.glob("run/jpserver-*.json")):
        time.sleep(EVERY)
    app = ServerApp.instance()
    app.contents_manager.register_post_save_hook(lambda **_: (FOLDER / "saved").touch())
    used, cpu = time.time(), 0.0
    while True:
        try:
            before, cpu = cpu, cpu_seconds()
            used = time.time() if cpu - before > LEAST_LOAD * EVERY else max(used, last_use(app))
        except Exception:  # noqa: BLE001 - what cannot be judged must not be released
            used = time.time()
        if time.time() - used > LINGER:
            (FOLDER / "idle").touch()
        else:
            (FOLDER / "idle").unlink(missing_ok=True)
        time.sleep(EVERY)


# Another Jupyter that is started in a terminal is not to read this file.
os.environ["JUPYTER_CONFIG_PATH"] = os.environ["JUPYTER_CONFIG_PATH"].partition(":")[2]
if not os.environ.get("BERTH_LINK_NOTEBOOK"):
    # On the command line, others on the host could read it.
    settings = get_config()  # type: ignore[name-defined]  # noqa: F821 - Jupyter provides it
    settings.IdentityProvider.token = (FOLDER / "token").read_text()
threading.Thread(target=watch, daemon=True).start()
