"""Downloads, from a server of the test's own on loopback."""

import hashlib
import re
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import treebanks
from treebanks import InputError, download


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Its folder, its address, and the paths that it was asked for."""
    asked, folder = [], tmp_path / "served"

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    folder.mkdir()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv(download.CACHE_VARIABLE, str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{httpd.server_port}", asked
        httpd.shutdown()


def expect(monkeypatch, name, files):
    hashes = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    monkeypatch.setitem(download.CORPORA, name, download.CORPORA[name]._replace(hashes=hashes.copy))


def test_it_fetches_only_what_is_missing_or_damaged(server, monkeypatch):
    folder, address, asked = server
    expect(monkeypatch, "craft", {"train/1.tree": b"(S a)", "dev/2.tree": b"(S b)"})
    (folder / "1.tree").write_bytes(b"(S a)")
    with pytest.raises(InputError, match=r"2.tree \(404\)"):
        treebanks.fetch("craft", mirror=address)
    (folder / "2.tree").write_bytes(b"(S tampered)")
    with pytest.raises(InputError, match="does not match"):
        treebanks.fetch("craft", mirror=address)
    (folder / "2.tree").write_bytes(b"(S b)")
    path = treebanks.fetch("craft", mirror=address)
    (path / "dev/2.tree").write_bytes(b"(S")
    assert treebanks.fetch("craft", mirror=address) == path
    assert [tree.leaves() for tree in treebanks.read(path)] == [["b"], ["a"]]
    assert asked == ["/1.tree", *["/2.tree"] * 4]


def test_the_penn_sample_is_unpacked(server, monkeypatch):
    folder, address, _ = server
    with zipfile.ZipFile(folder / "treebank.zip", "w") as archive:
        archive.writestr("treebank/combined/wsj_0001.mrg", "( (S (N a)) )")
        archive.writestr("treebank/raw/wsj_0001", "a")
    expect(monkeypatch, "ptb-sample", {"treebank.zip": (folder / "treebank.zip").read_bytes()})
    path = treebanks.fetch("ptb-sample", mirror=address)
    for spoil in (lambda _: None, Path.unlink, lambda file: file.write_text("(S")):
        spoil(path / "wsj_0001.mrg")
        (tree,) = treebanks.read(treebanks.fetch("ptb-sample", mirror=address))
        assert tree.leaves() == ["a"]


def test_every_address_names_a_commit():
    addresses = [corpus.address for corpus in download.CORPORA.values() if corpus.address]
    assert [bool(re.search("/[0-9a-f]{40}/", address)) for address in addresses] == [True, True]


def test_the_command_gets_all_of_craft(server, data, dopkit):
    folder, address, asked = server
    for path in data.glob("craft/*/*.tree"):
        (folder / path.name).symlink_to(path)
    done = dopkit("fetch", "craft", "--mirror", address)
    assert "CC BY 3.0" in done.stderr
    assert len(list(treebanks.read_flat(done.stdout.strip() + "/dev"))) == 2780
    assert len(asked) == 67
