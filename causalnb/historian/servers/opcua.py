"""The history of an OPC UA server, page by page, read like a long table."""

import asyncio
import re
import threading
from collections import Counter
from collections.abc import Coroutine, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import pandas as pd

from causalnb.core.errors import DataError, require
from causalnb.core.progress import tracked
from causalnb.historian.raw import Batch, Details, Plan, RawTable, cells_of
from causalnb.historian.request import Request
from causalnb.historian.servers.address import Address, answered, too_slow
from causalnb.historian.table import TagBook

asyncua = require("asyncua", "opcua")
ua, x509 = asyncua.ua, require("cryptography.x509", "opcua")

HEADINGS = ["Tag", "SourceTimestamp", "Value", "StatusCode"]
NODE_ID = re.compile(r"(ns=\d+;)?[isgb]=.+")
MOST_NODES = 50_000
AT_ONCE = 50
EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)  # OPC UA's own zero would ask for the newest sample first


@dataclass
class Variable:
    node: Any
    description: str
    unit: str


class Session:
    """A client on an event loop of its own, since the notebook's is busy running the cell."""

    def __init__(self, url: str, request: Request) -> None:
        self.url, self.address, self.request = url, Address(url), request

    @contextmanager
    def connected(self) -> Iterator[None]:
        self._loop = asyncio.new_event_loop()
        thread = threading.Thread(target=_run_and_close, args=[self._loop], daemon=True)
        thread.start()
        try:
            self.ask(self._connect())
            try:
                yield
            finally:
                with suppress(Exception):
                    self.ask(self.client.disconnect(), 0.5)
        except TimeoutError:
            raise self.address.error(too_slow(self.request.timeout)) from None
        except DataError as error:
            raise self.address.error(str(error)) from None
        except (OSError, ValueError, ua.UaError) as error:
            raise self.address.error(
                f"It could not be read ({error}). Check the address and the login."
            ) from None
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)

    async def _connect(self) -> None:
        self.client = asyncua.Client(
            self.url, timeout=self.request.timeout + 1, watchdog_intervall=self.request.timeout + 1
        )
        if self.request.security:
            await self._secure(self.request.security)
        await self.client.connect()

    async def _secure(self, settings: str) -> None:
        try:
            await self.client.set_security_string(settings)
        except (AttributeError, FileNotFoundError, TypeError, ValueError, ua.UaError):
            # Their messages repeat the settings, which may hold the key's password.
            raise DataError(
                'Write security like "Basic256Sha256,SignAndEncrypt,certificate.der,key.pem".'
            ) from None
        # Servers refuse a client whose name is not the one in its certificate.
        certificate = x509.load_der_x509_certificate(self.client.security_policy.host_certificate)
        names = (
            each.value
            for each in certificate.extensions
            if isinstance(each.value, x509.SubjectAlternativeName)
        )
        for uri in (
            uri for each in names for uri in each.get_values_for_type(x509.UniformResourceIdentifier)
        ):
            self.client.application_uri = uri

    def ask(self, work: Coroutine[Any, Any, Any], timeout: float | None = None) -> Any:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        return answered(future.result, timeout or self.request.timeout, future.cancel)

    def ask_all(self, works: Iterator[Coroutine[Any, Any, Any]]) -> Iterator[Any]:
        async def together(some: list[Coroutine[Any, Any, Any]]) -> list[Any]:
            return await asyncio.gather(*some)

        while some := [work for _, work in zip(range(AT_ONCE), works, strict=False)]:
            yield from self.ask(together(some))


def _run_and_close(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    if tasks := asyncio.all_tasks(loop):
        for task in tasks:
            task.cancel()
        loop.run_until_complete(asyncio.wait(tasks, timeout=1))
    loop.close()


def browse_opcua(url: str, request: Request) -> Details:
    session = Session(url, request)
    with session.connected():
        return _details(_browse(session))


def _details(variables: dict[str, Variable]) -> Details:
    return {tag: {"description": each.description, "unit": each.unit} for tag, each in variables.items()}


def open_opcua(url: str, request: Request) -> RawTable:
    session = Session(url, request)
    with session.connected():
        variables = _chosen(session, request.tags)

    def batches(plan: Plan) -> Iterator[Batch]:
        with session.connected():
            for tag, variable in variables.items():
                with closing(_pages(session, tag, session.client.get_node(variable.node.nodeid))) as pages:
                    yield from (partial(cells_of, rows, plan) for rows in pages)

    # The layout is ours, so one made-up row is enough to show it.
    sample = [["tag", "2000-01-01 00:00:00+00:00", "0", "Good"]]
    known = _details(variables)
    return RawTable(session.address.name, [HEADINGS], sample, batches, session.address.name, known_tags=known)


def _chosen(session: Session, tags: list[str] | None) -> dict[str, Variable]:
    ids = [tag for tag in tags or () if NODE_ID.fullmatch(tag)]
    found = {} if tags and len(ids) == len(tags) else _browse(session)
    if tags is None:
        if not found:
            raise DataError(
                'No variable says that it has a history. Name some, like tags=["ns=2;s=Fan.Current"].'
            )
        return found
    book = TagBook(list(found), {tag: each.description for tag, each in found.items() if each.description})
    chosen = {str(book.resolve(tag)): found[str(book.resolve(tag))] for tag in tags if tag not in ids}
    return chosen | {tag: session.ask(_describe(session.client.get_node(tag))) for tag in ids}


def _browse(session: Session) -> dict[str, Variable]:
    """The variables that keep a history, by name, or by path where names repeat."""
    level, seen, paths = [((), session.client.nodes.objects)], {ua.NodeId(ua.ObjectIds.Server)}, {}
    while level:
        below: list[Any] = []
        children = session.ask_all(node.get_children_descriptions() for _, node in level)
        for (path, _), references in zip(level, tracked(children, "Browsing", len(level)), strict=True):
            for each in references:
                node = session.client.get_node(each.NodeId)
                if node.nodeid in seen or each.ReferenceTypeId == ua.NodeId(ua.ObjectIds.HasProperty):
                    continue
                seen.add(node.nodeid)
                below.append(((*path, each.BrowseName.Name), node))
                if each.NodeClass == ua.NodeClass.Variable:
                    paths[below[-1][0]] = node
        if len(seen) > MOST_NODES:
            raise DataError(f'It has over {MOST_NODES:,} nodes. Name some, like tags=["ns=2;s=Fan.Current"].')
        level = below
    has_history = session.ask_all(_has_history(node) for node in paths.values())
    paths = {path: node for (path, node), keep in zip(paths.items(), has_history, strict=True) if keep}
    repeats = Counter(path[-1] for path in paths)
    names = [path[-1] if repeats[path[-1]] == 1 else ".".join(path) for path in paths]
    return dict(zip(names, session.ask_all(_describe(node) for node in paths.values()), strict=True))


async def _has_history(node: Any) -> bool:
    historizing, access = await node.read_attributes(
        [ua.AttributeIds.Historizing, ua.AttributeIds.AccessLevel]
    )
    return bool(_value(historizing) or (_value(access) or 0) & ua.AccessLevel.HistoryRead.mask)


async def _describe(node: Any) -> Variable:
    (description,) = await node.read_attributes([ua.AttributeIds.Description])
    if description.StatusCode.value == ua.StatusCodes.BadNodeIdUnknown:
        raise DataError(f"There is no node {node.nodeid.to_string()}. list_tags shows the tags that it has.")
    unit = ""
    with suppress(ua.UaError, AttributeError):
        unit = (await (await node.get_child("0:EngineeringUnits")).read_value()).DisplayName.Text
    return Variable(node, getattr(_value(description), "Text", None) or "", unit or "")


def _value(sample: Any) -> Any:
    return None if sample.Value is None else sample.Value.Value


def _pages(session: Session, tag: str, node: Any) -> Generator[list[list[Any]], None, None]:
    request = session.request
    # No NumValuesPerNode: some servers cut off there without a continuation point.
    details = ua.ReadRawModifiedDetails(
        IsReadModified=False,
        StartTime=_utc(request.start, request, True) if request.start else EARLIEST,
        EndTime=_utc(request.end, request, False) if request.end else datetime.now(UTC) + timedelta(days=1),
        NumValuesPerNode=0,
        ReturnBounds=True,
    )
    point, last_page = None, None
    while True:
        result = session.ask(node.history_read(details, point))
        if result.StatusCode.is_bad():
            raise DataError(f"It gave no history of {tag}: {result.StatusCode.name}.")
        samples = getattr(result.HistoryData, "DataValues", None) or []
        rows = [
            _row(tag, each) for each in samples if each.StatusCode.value != ua.StatusCodes.BadBoundNotFound
        ]
        if result.ContinuationPoint and (result.ContinuationPoint, rows[-1:]) == last_page:
            raise DataError(f"It sends the same page of {tag} again and again. Ask for a shorter period.")
        yield rows
        point = result.ContinuationPoint
        last_page = point, rows[-1:]
        if not point:
            return


def _row(tag: str, sample: Any) -> list[Any]:
    status = "Good" if sample.StatusCode.is_good() else sample.StatusCode.name
    return [tag, sample.SourceTimestamp or sample.ServerTimestamp, _value(sample), status]


def _utc(moment: pd.Timestamp, request: Request, is_start: bool) -> datetime:
    if not moment.tz:
        moment = moment.tz_localize(request.tz or UTC, ambiguous=is_start, nonexistent="shift_forward")
    return moment.tz_convert(UTC).to_pydatetime(warn=False)
