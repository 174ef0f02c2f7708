"""A real asyncua server on loopback, which sends its history in pages."""

import asyncio
import socket
import threading
import traceback
from datetime import UTC, datetime, timedelta

import pytest
from asyncua import Server, ua
from asyncua.crypto.cert_gen import setup_self_signed_certificate
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.server.history import HistoryDict
from cryptography.x509.oid import ExtendedKeyUsageOID

import causalnb as cnb
from tests.historian.checks import holds, nan, set_aside, times

PASSWORD = "s3cret-Zebra"
START = datetime(2024, 1, 13, tzinfo=UTC)
STATUSES = {
    3: ua.StatusCodes.BadSensorFailure,
    4: ua.StatusCodes.UncertainLastUsableValue,
    5: ua.StatusCodes.GoodClamped,
}
AMPS = [nan if n in (3, 4) else n for n in range(35)]


class Logins:
    def get_user(self, iserver, username=None, password=None, certificate=None):
        return User(UserRole.User) if username is None or password == PASSWORD else None


async def certificate(folder, name, uri, use):
    files = folder / f"{name}.der", folder / f"{name}.pem"
    await setup_self_signed_certificate(files[1], files[0], uri, "127.0.0.1", [use], {})
    return files


async def start(port, folder):
    server = Server(user_manager=Logins())
    storage = HistoryDict(max_history_data_response_size=10)
    server.iserver.history_manager.set_storage(storage)
    await server.init()
    server.set_endpoint(f"opc.tcp://127.0.0.1:{port}/")
    server.set_security_policy(
        [ua.SecurityPolicyType.NoSecurity, ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt]
    )
    public, private = await certificate(
        folder, "server", server.get_application_uri(), ExtendedKeyUsageOID.SERVER_AUTH
    )
    await server.load_certificate(public)
    await server.load_private_key(private)
    fan = await server.nodes.objects.add_object(2, "Fan")
    await fan.add_variable(2, "NoHistory", 0.0)
    for name, value_at in (("Amps", float), ("Running", lambda n: n > 1)):
        node = await fan.add_variable(ua.NodeId(f"Fan.{name}", 2), f"2:{name}", value_at(0))
        await node.write_attribute(ua.AttributeIds.Historizing, ua.DataValue(True))
        await storage.new_historized_node(node.nodeid, None)
        for n in range(35):
            status = ua.StatusCode(STATUSES.get(n, 0) if name == "Amps" else 0)
            sample = ua.DataValue(
                ua.Variant(value_at(n)), status, SourceTimestamp=START + timedelta(minutes=n)
            )
            await storage.save_node_value(node.nodeid, sample)
    amps = server.get_node("ns=2;s=Fan.Amps")
    await amps.write_attribute(ua.AttributeIds.Description, ua.DataValue(ua.LocalizedText("Motor current")))
    await amps.add_property(
        ua.NodeId(900, 2), "0:EngineeringUnits", ua.EUInformation(DisplayName=ua.LocalizedText("A"))
    )
    await server.start()
    return server


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    server = asyncio.run_coroutine_threadsafe(start(port, tmp_path_factory.mktemp("opcua")), loop).result(120)
    yield f"opc.tcp://127.0.0.1:{port}/"
    asyncio.run_coroutine_threadsafe(server.stop(), loop).result(30)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def test_every_page_is_read_and_bad_statuses_are_missing(url):
    history = cnb.read_historian(url)
    holds(history, Amps=AMPS, Running=[0, 0, *[1] * 33])
    assert history.tags.loc["Amps"].tolist() == ["Motor current", "A"]
    assert set_aside(history) == {
        ("Amps", "quality BadSensorFailure"): 1,
        ("Amps", "quality UncertainLastUsableValue"): 1,
    }


@pytest.mark.parametrize(
    ("tag", "column"), [("Motor current", "Amps"), ("ns=2;s=Fan.Amps", "ns=2;s=Fan.Amps")]
)
def test_a_period_on_the_plants_clock_inside_a_running_event_loop(url, tag, column):
    async def cell():
        return cnb.read_historian(
            url, [tag], "2024-01-13 08:10", "2024-01-13 08:30", "10min", "Asia/Shanghai"
        )

    history = asyncio.run(cell())
    holds(history, **{column: [10, 20, 30]})
    assert times(history, "%H:%M") == ["08:10", "08:20", "08:30"]


def test_tags_are_listed_and_mistakes_named(url):
    assert cnb.list_tags(url, "motor").index.tolist() == ["Amps"]
    for options, message in [
        ({"tags": "Amp"}, "Did you mean 'Amps'"),
        ({"tags": "ns=2;s=Nope"}, "no node"),
        ({"start": "2025-01-01"}, "no rows"),
    ]:
        with pytest.raises(cnb.DataError, match=message):
            cnb.read_historian(url, **options)


def test_the_password_is_never_shown(url, caplog):
    history = cnb.read_historian(url.replace("//", f"//reader:{PASSWORD}@"), "Amps")
    holds(history, Amps=AMPS)
    with pytest.raises(cnb.DataError, match="Denied") as caught:
        cnb.read_historian(url.replace("//", f"//reader:not-{PASSWORD}@"))
    assert (
        "Zebra"
        not in f"{history.notes} {history.settings} {traceback.format_exception(caught.value)} {caplog.text}"
    )


def test_an_encrypted_channel(url, tmp_path):
    files = asyncio.run(
        certificate(tmp_path, "client", "urn:example:reader", ExtendedKeyUsageOID.CLIENT_AUTH)
    )
    history = cnb.read_historian(url, "Amps", security="Basic256Sha256,SignAndEncrypt,{},{}".format(*files))
    holds(history, Amps=AMPS)
    with pytest.raises(cnb.DataError, match="security"):
        cnb.read_historian(url, security="Nonsense,Sign,a,b")


def test_a_server_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(cnb.DataError, match="No answer"):
        cnb.read_historian(f"opc.tcp://127.0.0.1:{silent.getsockname()[1]}", timeout=0.3)
