import functools
import hashlib
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import causalnb as cnb
from causalnb.datasets import eastman


def test_the_shipped_runs_have_the_papers_settings():
    run = cnb.datasets.tennessee_eastman(4, tags="all")
    assert run.data.shape == (7200, 52)
    assert (run.onset - run.data.index[0]).total_seconds() == 30 * 3600
    assert run.history.tags.loc["XMEAS9", ["description", "unit"]].tolist() == ["Reactor temperature", "°C"]
    # Downs and Vogel's base case, and the cooling water that fault 4 calls for.
    before, after = run.data[~run.faulty].mean(), run.data[run.faulty].mean()
    assert before[["XMEAS7", "XMEAS9", "XMV10"]].tolist() == pytest.approx([2705, 120.4, 41.1], rel=0.02)
    assert after["XMV10"] > before["XMV10"] + 2
    assert sum(file.stat().st_size for file in eastman.FOLDER.iterdir()) < 4e6
    assert cnb.datasets.tennessee_eastman().onset is None
    with pytest.raises(cnb.DataError, match=r"datasets.braatz\(7\)"):
        cnb.datasets.tennessee_eastman(7)


def test_a_pump_rig_is_seeded_and_true():
    rig = cnb.datasets.pump_rig("valve", 3)
    assert rig.data.equals(cnb.datasets.pump_rig("valve", 3).data)
    assert not rig.faulty.iloc[:400].any()
    assert not rig.faulty.iloc[-100:].any()
    assert rig.data.flow[rig.faulty].mean() < rig.data.flow[~rig.faulty].mean()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback in place of the real address. It gives the folder that it serves."""
    served = tmp_path / "served"
    served.mkdir()
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=served)
    )
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(eastman, "BRAATZ_ADDRESS", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("CAUSALNB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield served
    server.shutdown()
    server.server_close()


def test_a_download_is_checked_and_kept(mirror, tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(size=(200, 52))
    np.savetxt(file := mirror / "d01_te.dat", values)
    with pytest.raises(cnb.DataError, match="SHA256"):
        cnb.datasets.braatz(1)
    with pytest.raises(cnb.DataError, match=r"404.*pass folder="):
        cnb.datasets.braatz(2)
    (tmp_path / "braatz_checksums.txt").write_text(
        f"d01_te.dat {hashlib.sha256(file.read_bytes()).hexdigest()}"
    )
    monkeypatch.setattr(eastman, "FOLDER", tmp_path)
    cnb.datasets.braatz(1)
    file.unlink()
    run = cnb.datasets.braatz(1, tags="all")
    np.testing.assert_array_equal(run.data, values)
    assert run.faulty.tolist() == [False] * 160 + [True] * 40


def test_the_checksums_are_those_of_the_public_files(mirror, public_data):
    folder = public_data / "te_braatz"
    listed = dict(line.split() for line in (eastman.FOLDER / "braatz_checksums.txt").read_text().splitlines())
    assert listed == {
        file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.glob("*.dat")
    }
    (mirror / "d00.dat").write_bytes((folder / "d00.dat").read_bytes())
    fetched = cnb.datasets.braatz(training=True).data
    assert fetched.shape == (500, 33)
    assert fetched["XMEAS9"].mean() == pytest.approx(120.4, abs=0.01)
    assert fetched.equals(cnb.datasets.braatz(0, folder, training=True).data)


def test_a_wrong_folder_or_file_is_named(tmp_path):
    with pytest.raises(cnb.DataError, match=r"d03_te\.dat could not be read"):
        cnb.datasets.braatz(3, tmp_path)
    (tmp_path / "d03_te.dat").write_text("1 2 3")
    with pytest.raises(cnb.DataError, match="has 3 tags"):
        cnb.datasets.braatz(3, tmp_path)
