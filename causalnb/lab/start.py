"""Opening JupyterLab on the tour."""

import os
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from causalnb.lab.notebooks import TOUR, copy_tutorials


def start_lab(folder: Path, options: Sequence[str]) -> None:
    """Serve `folder` until the user stops the server. `options` are JupyterLab's own, and win over ours."""
    folder = folder.expanduser().resolve()
    copy_tutorials(folder)
    # As if this environment were activated: its kernel and its commands come first.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")

    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(lab_arguments(folder, options))


def lab_arguments(folder: Path, options: Sequence[str]) -> list[str]:
    # JupyterLab refuses a setting that is given twice, under any of its spellings.
    defaults = {
        ("--ip", "--ServerApp.ip"): "--ip=127.0.0.1",
        ("--notebook-dir", "--ServerApp.root_dir"): f"--ServerApp.root_dir={folder}",
        ("--LabApp.default_url",): f"--LabApp.default_url=/lab/tree/{TOUR}",
        ("--allow-root", "--ServerApp.allow_root"): "--allow-root",  # containers run as root
    }
    given = {option.partition("=")[0] for option in options}
    return [*(default for spellings, default in defaults.items() if given.isdisjoint(spellings)), *options]
