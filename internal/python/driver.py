"""Serves runpipe's calls to one script of the user's, until it is told to stop.

A request is a length of ten digits, JSON of that length, and the bytes whose sizes it gives. A reply is a line of JSON and
a matrix of float64s. It also says what the script has read since the last one, so that the cache can tell when that changes.
"""
# ruff: noqa: E402

from __future__ import annotations

import sys

SCRIPT = sys.argv.pop()
if sys.path[0] == "":  # the working folder, whose files must not stand in for the modules below
    del sys.path[0]

import faulthandler
import functools
import hashlib
import importlib.util
import json
import os
import queue
import random
import re
import signal
import threading
import traceback
import types
from typing import Any

Message = dict[str, Any]

FOLDER = os.path.dirname(os.path.realpath(SCRIPT))
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
INSTALLED = re.compile(r"(.*[\\/](?:site|dist)-packages)[\\/]([^\\/.]+)")

# Libraries print, and may read, so the pipes move out of their way.
requests, replies = os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.stdout = sys.stderr

seen: set[str] = set()  # the names of all that has been read or written
unreported: dict[str, str] = {}  # the state of each, as it was first read
hook = threading.local()


class Misuse(Exception):
    """A mistake that a traceback would not explain."""


@functools.lru_cache(None)
def versions(folder: str) -> dict[str, str]:
    """Returns the version of each top-level module that was installed in a folder."""
    found: dict[str, str] = {}
    for entry in sorted(os.listdir(folder)) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []:
        if entry.endswith((".dist-info", ".egg-info")):
            name, _, version = entry.rsplit(".", 1)[0].partition("-")
            modules = {name.lower()}
            for listing in ("RECORD", "top_level.txt"):
                if os.path.isfile(os.path.join(folder, entry, listing)):
                    with open(os.path.join(folder, entry, listing), encoding="utf-8", errors="replace") as file:
                        modules.update(re.findall(r"^\w+", file.read(), re.MULTILINE))
            for module in modules:
                found[module] = f"{found.get(module, '')} {version}".strip()
    return found


def state(name: str) -> str:
    """Returns a package's version, or the digest of a file, which is named from the script's folder or the working one."""
    kind, _, what = name.partition(" ")
    if kind == "package":
        return next((versions(folder)[what] for folder in sys.path if what in versions(folder)), "none")
    path, digest = os.path.join(FOLDER if kind == "beside" else "", what), hashlib.sha256()
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return "#"
    with open(path, "rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
    return "#" + digest.hexdigest()


def note(name: str) -> None:
    if name not in seen:
        seen.add(name)
        unreported[name] = state(name)


def note_file(path: str, written: bool = False) -> None:
    if os.path.basename(os.path.dirname(path)) == "__pycache__" and (source := re.match(r"[^.]+", os.path.basename(path))):
        path = os.path.join(os.path.dirname(os.path.dirname(path)), source[0] + ".py")
    installed = INSTALLED.match(path)
    if installed and installed[2] in versions(installed[1]):
        return note("package " + installed[2])
    if re.search(r"^/(proc|sys|etc)/|\.(dist|egg)-info", path) or path.startswith(STANDARD_LIBRARY) and not installed:
        return None
    name = "beside " + path[len(FOLDER) + 1 :] if path.startswith(FOLDER + os.sep) else "file " + path
    if written:  # its own output, such as a log, is no input
        seen.add(name)
        unreported.pop(name, None)
    elif not os.path.isdir(path):
        note(name)


def audit(event: str, args: tuple[Any, ...]) -> None:
    """Notes each file that Python opens, each compiled module, and the version of each package that has one."""
    if event not in ("open", "import") or getattr(hook, "busy", False):
        return
    hook.busy = True
    try:
        path = args[event == "import"]
        if isinstance(path, (str, bytes, os.PathLike)):
            note_file(os.fsdecode(path), event == "open" and bool(args[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event == "import" and "." not in args[0] and state("package " + args[0]) != "none":
            note("package " + args[0])
    finally:
        hook.busy = False


def typed(text: str) -> bool | int | float | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"[-+]?\d+", text):
        return int(text)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        return float(text)
    if os.path.isfile(text) and os.path.getsize(text):  # native code may open it unseen
        audit("open", (text, "r", os.O_RDONLY))
    return text


class Server:
    """Has a method for each call, which takes the request and its bytes."""

    def load(self, request: Message, parts: list[bytearray]) -> Message:
        global np
        with open(os.path.realpath(SCRIPT), "rb") as file:
            source = file.read()
        code = compile(source, os.path.abspath(SCRIPT), "exec")
        if "embed" not in code.co_names:  # folds run side by side, each in a process of its own
            for library in ("OMP", "OPENBLAS", "MKL"):
                os.environ.setdefault(library + "_NUM_THREADS", "1")
        sys.path.insert(0, FOLDER)
        sys.argv, sys.dont_write_bytecode = [SCRIPT], True  # Python would trust it after a second edit within a second
        if not importlib.util.find_spec("numpy"):
            raise Misuse(f"{sys.executable} has no NumPy; install it, or name another interpreter with --python")
        unreported.update({"package Python": sys.version.split()[0], "script": "#" + hashlib.sha256(source).hexdigest()})
        sys.addaudithook(audit)
        import numpy as np

        self.seed()
        self.script = types.ModuleType(os.path.splitext(os.path.basename(SCRIPT))[0])
        self.script.__file__ = code.co_filename
        self.fitted: tuple[bytes, Any] = (b"", None)
        sys.modules.setdefault(self.script.__name__, self.script)
        exec(code, vars(self.script))
        return {"defines": [name for name in ("embed", "transformer", "classifier") if callable(getattr(self.script, name, None))]}

    def states(self, request: Message, parts: list[bytearray]) -> Message:
        hook.busy = True
        states = {name: state(name) for name in request["names"]}
        hook.busy = False
        return {"states": states}

    def embed(self, request: Message, parts: list[bytearray]) -> Message:
        rows = self.script.embed([bytes(part) for part in parts], **request["keys"])
        return {"matrix": self.matrix("embed", rows, len(parts))}

    def transformer(self, request: Message, parts: list[bytearray]) -> Message:
        method, x = self.fit(request, parts, "transform")
        return {"matrix": self.matrix("transform", method.transform(x), len(x))}

    def classifier(self, request: Message, parts: list[bytearray]) -> Message:
        method, x = self.fit(request, parts, "decision_function", "predict_proba")
        name = "decision_function" if hasattr(method, "decision_function") else "predict_proba"
        scores, classes = getattr(method, name)(x), int(np.frombuffer(parts[1]).max()) + 1
        if classes == 2 and np.ndim(scores) == 1:  # the second class's score alone
            second = np.asarray(scores, float)
            scores = np.column_stack([(name == "predict_proba") - second, second])
        scores = self.matrix(name, scores, len(x))
        if scores.shape[1] != classes:
            raise Misuse(f"{name} returned the shape {scores.shape}; it must have a column for each of the {classes} classes")
        return {"matrix": scores[:, np.argsort(getattr(method, "classes_", range(classes)))]}

    def fit(self, request: Message, parts: list[bytearray], *uses: str) -> tuple[Any, Any]:
        """Returns the method, fitted to the first part and the labels in the second, and the rows of the third."""
        train, x = (np.frombuffer(part).reshape(-1, request["columns"]) for part in parts[::2])
        digest = hashlib.sha256(repr((request["call"], request["keys"])).encode() + parts[1])
        digest.update(parts[0])
        if self.fitted[0] != digest.digest():
            self.fitted = (b"", None)
            self.seed()
            method = getattr(self.script, request["call"])(**request["keys"])
            if hasattr(method, "fit"):
                method.fit(train, np.frombuffer(parts[1]).astype(np.int64))
            if not hasattr(method, "fit") or not any(hasattr(method, use) for use in uses):
                raise Misuse(f"{request['call']} returned a {type(method).__name__}; it must have fit, and {' or '.join(uses)}")
            self.fitted = (digest.digest(), method)
        return self.fitted[1], x

    def seed(self) -> None:
        random.seed(0)
        np.random.seed(0)

    def matrix(self, name: str, value: object, rows: int) -> Any:  # noqa: ANN401
        try:
            array = np.asarray(value.toarray() if hasattr(value, "toarray") else value).astype(np.float64, casting="same_kind")
        except (TypeError, ValueError, RuntimeError) as error:
            raise Misuse(f"{name} returned a {type(value).__name__} that is not rows of numbers, all of one length: {error}") from None
        if array.ndim != 2 or len(array) != rows or array.size == 0:
            raise Misuse(f"{name} returned the shape {array.shape}; it must return a row of numbers for each input: ({rows}, N)")
        return array


def read(size: int) -> bytearray:
    """Returns so many bytes of a request. If runpipe has gone, it ends this process and its children."""
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        count = requests.readinto(rest)
        if not count:
            if sys.platform != "win32":
                os.killpg(0, signal.SIGKILL)
            os._exit(1)
        rest = rest[count:]
    return data


def listen(inbox: queue.Queue[Any]) -> None:
    """Reads requests beside the work, and so notices at once if runpipe is killed."""
    while (request := json.loads(read(int(read(10)))))["call"] != "stop":
        inbox.put((request, [read(size) for size in request.get("sizes", [])]))
    inbox.put(None)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is runpipe's to handle
    faulthandler.enable()
    server = Server()
    inbox: queue.Queue[Any] = queue.Queue()
    threading.Thread(target=listen, args=(inbox,), daemon=True).start()
    for request, parts in iter(inbox.get, None):
        try:
            request["keys"] = {key: typed(text) for key, text in request.get("keys", {}).items()}
            reply = getattr(server, request["call"])(request, parts)
        except Misuse as error:
            reply = {"error": str(error)}
        except BaseException as error:
            frames = error.__traceback__
            while frames and frames.tb_frame.f_globals is globals():
                frames = frames.tb_next
            hook.busy = True  # a traceback quotes its files
            lines = traceback.format_exception(type(error), error, frames)
            hook.busy = False
            reply = {"error": "it raised an exception:\n" + "".join(lines).rstrip()}
        matrix = reply.pop("matrix", None)
        reply["reads"] = {name: unreported.pop(name) for name in list(unreported)}
        if matrix is not None:
            reply["rows"], reply["columns"] = matrix.shape
        replies.write(b"\nrunpipe " + json.dumps(reply).encode() + b"\n")
        if matrix is not None:
            replies.write(matrix.tobytes())
        replies.flush()


np: Any = None  # imported once the threads are set, and the hook is watching
serve()
