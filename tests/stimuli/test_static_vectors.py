import functools
import gzip
import hashlib
import http.server
import threading

import numpy as np
import pandas as pd
import pytest

from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.vectors import named_files, static
from wordlock.stimuli.vectors.words import word_vectors

# The last two words have the same CRC-32, by which the index finds them.
WORDS = ["the", "Paris", "paris", "café", "u.s.", "'s", "s", "plumless", "buckeroo"]
VECTORS = np.arange(27, dtype="<f4").reshape(9, 3) / 4 - 2
PAIRS = list(zip(WORDS, VECTORS, strict=True))
TEXT = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in PAIRS).encode()
ENTRIES = [word.encode() + b" " + row.tobytes() for word, row in PAIRS]
FILES = {
    "glove.txt": TEXT,
    "windows.txt": b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n") + b"\r\n",
    "spaced.txt": TEXT.replace(b"Paris", b"the end 1 2 3\nParis"),
    "fasttext.vec": b"9 3\n" + TEXT.replace(b"\n", b" \n"),
    "word2vec.bin": b"9 3\n" + b"\n".join(ENTRIES),
    "unbroken.bin": b"9 3\n" + b"".join(ENTRIES),
    "word2vec.bin.gz": gzip.compress(b"9 3\n" + b"\n".join(ENTRIES)),
}


def look_up(words, model):
    return word_vectors(pd.DataFrame({"word": words}), str(model))


@pytest.mark.parametrize("name", FILES)
def test_each_native_format_gives_the_same_vectors(tmp_path, monkeypatch, name):
    monkeypatch.setattr(static, "_BLOCK_BYTES", 40)
    (path := tmp_path / name).write_bytes(FILES[name])
    vectors = look_up(["The", "Paris,", "“café”", "U.S.", "’s", "buckeroo", "zebra"], path)
    np.testing.assert_array_equal(vectors[:-1], VECTORS[[0, 1, 3, 4, 5, 8]])
    assert np.isnan(vectors[-1]).all()
    np.testing.assert_array_equal(look_up(["plumless", "PARIS"], path), VECTORS[[7, 2]])


@pytest.mark.parametrize(
    "content",
    [b"", b"Dear diary,\n", TEXT[:-9], FILES["word2vec.bin"][:-5], FILES["word2vec.bin.gz"][:-30]],
)
def test_a_damaged_file_is_refused(tmp_path, content):
    (path := tmp_path / "vectors.bin").write_bytes(content)
    with pytest.raises(StimulusError, match="cut short"):
        look_up(["the"], path)


def test_real_files_are_read(data_dir):
    glove = data_dir / "vectors/glove.6B.50d-relativized.txt"
    rows = [line.split() for line in glove.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if row[0].isalpha()][::50]
    expected = np.array([row[1:] for row in rows], np.float32)
    np.testing.assert_array_equal(look_up([row[0] for row in rows], glove), expected)
    vectors = look_up(
        ["man", "woman", "percent"], data_dir / "vectors/GoogleNews-300-first5000.bin"
    )
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)
    assert vectors[0] @ vectors[1] > 0.7 > 0.2 > vectors[0] @ vectors[2]


def test_named_vectors_are_downloaded_once_and_checked(tmp_path, monkeypatch):
    name, packed = "glove-wiki-gigaword-300", gzip.compress(b"9 3\n" + TEXT)
    (tmp_path / name).mkdir()
    (tmp_path / name / f"{name}.gz").write_bytes(packed)
    monkeypatch.setenv("WORDLOCK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(named_files, "may_download_elsewhere", lambda: True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setattr(named_files, "RELEASES_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with pytest.raises(StimulusError, match="could not be downloaded"):
                look_up(["the"], "glove")
            assert not list((tmp_path / "cache/downloads").iterdir())
            monkeypatch.setitem(named_files.MD5_SUMS, name, hashlib.md5(packed).hexdigest())
            np.testing.assert_array_equal(look_up(["the"], "GloVe"), VECTORS[:1])
        finally:
            server.shutdown()
    np.testing.assert_array_equal(look_up(["café"], "glove"), VECTORS[3:4])
