"""A static host that fails on demand, and keeps a record of what it was asked."""

import io
import json
import os
import shutil
import threading

from tertulia.site.serve import Handler, Server


class FaultyHandler(Handler):
    def do_GET(self):
        host = self.server
        host.requests.append(f"{self.command} {self.path}\n{self.headers}")
        path = self.path.partition("?")[0]
        fault = next((fault for end, fault in host.faults.items() if path.endswith(end)), None)
        if fault == "stall":
            host.mended.wait()
        if fault == "cut":
            self.close_connection = True
        elif isinstance(fault, int):
            self._answer(fault, {})
        elif isinstance(fault, bytes):
            kind = "application/wasm" if path.endswith(".wasm") else "text/javascript"
            self._answer(200, {"Content-Type": kind}, io.BytesIO(fault), len(fault))
        else:
            super().do_GET()

    do_HEAD = do_POST = do_GET


class Host(Server):
    """`faults` maps the end of a path ("" for all) to "cut", "stall", a status or a body."""

    def __init__(self, dist):
        super().__init__({"/app/": dist}, handler=FaultyHandler)
        self.url = f"{self.origin}/app/"
        self.requests = []
        self.faults = {}
        self.mended = threading.Event()

    def mend(self):
        self.faults = {}
        self.mended.set()

    def deploy(self, folder):
        """Replace the site with a version that differs in its assets' name, and return that."""
        shutil.copytree(self.sites["/app/"], folder, copy_function=os.link)
        old, new = json.loads((folder / "site.json").read_bytes())["assets"], "static/0123456789ab/"
        (folder / old).rename(folder / new)
        page = (folder / "index.html").read_text("utf-8")
        (folder / "index.html").unlink()  # it is a link to the original
        (folder / "index.html").write_text(page.replace(old, new), "utf-8")
        self.sites["/app/"] = folder
        return new
