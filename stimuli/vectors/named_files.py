"""Files of static vectors that are asked for by name, downloaded once from gensim-data."""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path

from ..cache import cache_dir
from ..errors import StimulusError
from ..hub import may_download_elsewhere

RELEASES_URL = "https://github.com/piskvorky/gensim-data/releases/download"
MD5_SUMS = {
    "glove-wiki-gigaword-50": "c289bc5d7f2f02c6dc9f2f9b67641813",
    "glove-wiki-gigaword-100": "40ec481866001177b8cd4cb0df92924f",
    "glove-wiki-gigaword-200": "59652db361b7a87ee73834a6c391dfc1",
    "glove-wiki-gigaword-300": "29e9329ac2241937d55b852e8284e89b",
    "word2vec-google-news-300": "a5e5354d40acb95f9ec66d5977d140ef",
}


def fetch_named_file(name: str) -> Path:
    """The vectors' file, unpacked so that a word can be read without those before it."""
    path = cache_dir() / "downloads" / name
    if path.is_file():
        return path
    url = f"{RELEASES_URL}/{name}/{name}.gz"
    failure = StimulusError(
        f"The vectors {name} could not be downloaded. Check the internet connection and the free "
        f"disk space, or save {url} yourself and give its path as the model."
    )
    if not may_download_elsewhere():
        raise failure
    import pooch

    pooch.get_logger().setLevel("WARNING")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        unpacked = Path(folder, name)
        try:
            packed = pooch.retrieve(
                url, f"md5:{MD5_SUMS[name]}", path=folder, progressbar=sys.stderr.isatty()
            )
            with gzip.open(packed) as source, unpacked.open("wb") as target:
                shutil.copyfileobj(source, target)
        except (OSError, ValueError) as error:
            raise failure from error
        unpacked.replace(path)
    return path
