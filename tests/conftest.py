import importlib
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import dop
import pcfg
import treebanks
from cython_ext import simd

pytest.register_assert_rewrite("tests.support")
settings.register_profile("default", deadline=None, derandomize=True)
settings.register_profile("long", deadline=None, derandomize=False, max_examples=3000)
settings.load_profile("default")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """Real treebanks, which are not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(params=simd.available())
def loops(request):
    """Each build of the vector loops that this processor can run."""
    return importlib.import_module(f"cython_ext.simd_{request.param}")


@pytest.fixture(scope="session")
def sample():
    return treebanks.sample()


@pytest.fixture(scope="session", params=[pcfg, dop], ids=["pcfg", "dop"])
def model(request, sample):
    """Each default model, trained on the bundled sample."""
    return request.param.train(sample)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def dopkit(tmp_path):
    """Run the command in a scratch folder, and check its exit status."""

    def run(*args, stdin="", status=0):
        command = [sys.executable, "-m", "dopkit", *map(str, args)]
        done = subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", cwd=tmp_path, timeout=300
        )
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run
