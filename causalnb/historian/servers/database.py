"""A connection through SQLAlchemy that only reads, and that gives up in time."""

import math
import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from causalnb.core.errors import DataError, require
from causalnb.core.progress import check_stop
from causalnb.historian.servers.address import Address, answered, too_slow

sa = require("sqlalchemy", "sql")

BATCH_CELLS = 200_000
SQLITE_STEPS_PER_CHECK = 50_000


class Database:
    def __init__(self, source: Any, timeout: float) -> None:
        self.timeout = timeout
        self._given = source if isinstance(source, sa.Connection) else None
        self._is_own = isinstance(source, str | os.PathLike)
        if not self._is_own:
            self.engine: Any = getattr(source, "engine", None)
            if self.engine is None:
                raise DataError(f"Expected a SQLAlchemy engine or connection, not a {type(source).__name__}.")
            self.address = Address(self.engine.url.render_as_string(hide_password=False))
            return
        url = str(source) if "://" in str(source) else f"sqlite:///{Path(source).expanduser()}"
        self.address = Address(url)
        try:
            self.engine = _engine(sa.make_url(url), timeout)
        except DataError as error:
            raise self.address.error(str(error)) from None
        except ImportError as error:
            raise self.address.error(f"Its driver is missing ({error}). Install it with pip.") from None
        except (sa.exc.ArgumentError, ValueError):
            raise DataError(
                "That address names no database that SQLAlchemy knows. Write it like "
                "postgresql://user:password@host/name. A file on the web must be downloaded first."
            ) from None

    @property
    def is_sqlite(self) -> bool:
        return bool(self.engine.dialect.name == "sqlite")

    def tables(self) -> list[str]:
        with self._connection() as connection:
            inspector = sa.inspect(connection)
            return list(
                self._ask(lambda: inspector.get_table_names() + inspector.get_view_names(), connection)
            )

    def pages(self, statement: Any) -> Generator[tuple[list[str], list[Any]], None, None]:
        """The headings and some rows at a time. The first page comes even if it is empty."""
        with self._connection() as connection:
            streamed = statement.execution_options(stream_results=True)
            result = self._ask(lambda: connection.execute(streamed), connection)
            headings = list(result.keys())
            size = BATCH_CELLS // len(headings) + 1
            try:
                while True:
                    rows = self._ask(lambda: result.fetchmany(size), connection)
                    yield headings, rows
                    if len(rows) < size:
                        return
            except GeneratorExit:
                self._ask(result.close, connection)

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        """Nothing is ever committed."""
        connection = self._given
        try:
            connection = connection or self._ask(self.engine.connect, None)
            if self._is_own and self.is_sqlite:
                connection.exec_driver_sql("PRAGMA query_only = ON")
            elif self._is_own and self.engine.dialect.name == "postgresql":
                connection.execution_options(postgresql_readonly=True)
            yield connection
        except TimeoutError:
            raise self.address.error(too_slow(self.timeout)) from None
        except sa.exc.SQLAlchemyError as error:
            reason = " ".join(str(getattr(error, "orig", None) or error.args[0]).split())
            raise self.address.error(f"The database said: {reason[:400]}") from None
        finally:
            if connection is not None and self._given is None:
                with suppress(TimeoutError, sa.exc.SQLAlchemyError):
                    if self.is_sqlite:
                        connection.close()
                    else:
                        answered(connection.close, 0.5)

    def _ask(self, work: Callable[[], Any], connection: Any) -> Any:
        driver: Any = connection and connection.connection.dbapi_connection
        if not self.is_sqlite:
            return answered(work, self.timeout, lambda: driver.cancel())
        if driver is None:
            return work()
        # SQLite may be tied to this thread, so it is stopped from within.
        deadline = time.monotonic() + self.timeout

        def is_late() -> bool:
            check_stop()
            return time.monotonic() > deadline

        driver.set_progress_handler(is_late, SQLITE_STEPS_PER_CHECK)
        try:
            return work()
        except sa.exc.OperationalError:
            if is_late():
                raise TimeoutError from None
            raise
        finally:
            driver.set_progress_handler(None, 0)


def _engine(url: Any, timeout: float) -> Any:
    settings: dict[str, Any] = {}
    if url.get_backend_name() == "sqlite":
        settings["timeout"] = timeout
        if "uri" not in url.query and not Path(url.database or "").is_file():  # SQLite would create it
            raise DataError(f"There is no such file. The working folder is {Path.cwd()}.")
    elif url.get_driver_name() in ("psycopg", "psycopg2") and "connect_timeout" not in url.query:
        settings["connect_timeout"] = math.ceil(timeout) + 1
    return sa.create_engine(url, connect_args=settings, poolclass=sa.NullPool, hide_parameters=True)
