"""Running servers as children that never outlive the command."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from freemind_dagster.cli.output import say
from freemind_dagster.domain.errors import FreeMindError, InputError

_SECONDS_TO_STOP = 5


def require_free_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"Can't listen on {host}:{port}: {error.strerror}. Choose another --port or --host.") from None


def serve(commands: Sequence[Sequence[str]], variables: Mapping[str, str], folder: Path, host: str, port: int) -> None:
    """Until SIGINT, SIGTERM or SIGHUP, or until one of them ends."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: signals.append(received))
    children = [
        psutil.Popen(command, env=os.environ | variables, cwd=folder, stdin=subprocess.DEVNULL, stdout=2)
        for command in commands
    ]
    family: set[psutil.Process] = set(children)
    announced = False
    try:
        while not signals:
            # Noted as they appear: once a child has ended, its own children can no longer be found.
            family = {process for process in family if process.is_running()} | set(psutil.Process().children(True))
            if any(child.poll() is not None for child in children) and not signals:
                raise FreeMindError("A server stopped by itself; its last messages are above.")
            if not announced and _answers(host, port):
                print(f"Ready: http://{f'[{host}]' if ':' in host else host}:{port}  (Ctrl-C to stop)", flush=True)
                announced = True
            time.sleep(0.5)
    finally:
        say("Stopping")
        _stop(family | set(psutil.Process().children(True)))


def _answers(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def _stop(processes: set[psutil.Process]) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while (processes := set(filter(_is_alive, processes))) and time.monotonic() < deadline:
            time.sleep(0.1)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
