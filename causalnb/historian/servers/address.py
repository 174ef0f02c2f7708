"""Talking to a server: without showing its password, and without waiting for ever."""

import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TypeVar
from urllib.parse import quote, unquote, unquote_plus

from causalnb.core.errors import DataError
from causalnb.core.progress import POLL_SECONDS, check_stop

Answer = TypeVar("Answer")

SECRET_SETTING = re.compile(r"(?:password|passwd|pwd|token|secret)=(\{[^}]*\}|[^&;]+)", re.IGNORECASE)


class Address:
    """`name` is the address without its user, password and settings, and is safe to show."""

    def __init__(self, url: str) -> None:
        scheme, _, rest = url.partition("://")
        login, _, place = ("", "", rest) if scheme.startswith("sqlite") else rest.rpartition("@")
        if "=" in login.partition("?")[2]:  # that @ belongs to a setting
            login, _, place = rest.partition("?")[0].rpartition("@")
        self.name = f"{scheme}://{place.partition('?')[0]}"
        password = login.partition(":")[2]
        secrets = {
            password,
            unquote(password),
            quote(password, safe=""),
            *SECRET_SETTING.findall(unquote_plus(rest)),
        }
        self._secrets = sorted(secrets - {""}, key=len, reverse=True)
        if re.search("[@/?#]", password) and (scheme == "opc.tcp" or "@" in password):
            raise DataError(
                f"{self.name}: Write the password with urllib.parse.quote, since it holds @, /, ? or #."
            )

    def error(self, problem: str) -> DataError:
        for secret in self._secrets:
            problem = problem.replace(secret, "***")
        return DataError(f"{self.name}: {problem}")


def too_slow(timeout: float) -> str:
    return f"No answer came within {timeout:g} s. Check the address, ask for less, or pass a longer timeout."


def answered(
    work: Callable[[], Answer], timeout: float, cancel: Callable[[], object] = lambda: None
) -> Answer:
    """Do the work on a thread that can be left behind: on a time-out, Stop or an interrupt."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    def give_up() -> None:
        with suppress(Exception):
            cancel()

    threading.Thread(target=run, daemon=True).start()
    deadline = time.monotonic() + timeout
    try:
        while not wait([future], POLL_SECONDS).done:
            check_stop()
            if time.monotonic() > deadline:
                raise TimeoutError
    except BaseException:
        threading.Thread(target=give_up, daemon=True).start()
        raise
    return future.result()
