"""How often short files in Windows' encodings are decoded to the text that was typed.

Each of twelve sentences is saved alone, and below a header, in Windows-1252, UTF-16 and UTF-8.
Run with `python -m benchmarks.study_encodings`.
"""

import tempfile
from pathlib import Path

import chardet
import charset_normalizer

from wordlock.stimuli.tables import read_text

SENTENCES = (
    "The café was closed.",
    "Die Straße ist naß.",
    "She was naïve.",
    "It costs £5 or €6.",
    "He said “no” – twice.",
    "She hasn’t left…",
    "El niño comió jamón.",
    "Où est l’hôtel ?",
    "Søren åt blåbær.",
    "Não há pão.",
    "Müller grüßt Jörg.",
    "It was 5° and ½ full.",
)
ENCODINGS = ("cp1252", "utf-16", "utf-16-le", "utf-8")


def main() -> None:
    readers = {
        "wordlock": read_text,
        "chardet": _by_chardet,
        "charset-normalizer": lambda path: str(charset_normalizer.from_path(path).best()),
    }
    texts = [*SENTENCES, *(f"id;text\n1;{sentence}\n" for sentence in SENTENCES)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "texts.csv")
        for encoding in ENCODINGS:
            n_right = dict.fromkeys(readers, 0)
            for text in texts:
                path.write_bytes(text.encode(encoding))
                for name, read in readers.items():
                    n_right[name] += read(path) == text
            print(encoding, *(f"{name} {n}/{len(texts)}" for name, n in n_right.items()), sep="\t")


def _by_chardet(path: Path) -> str:
    data = path.read_bytes()
    return data.decode(chardet.detect(data)["encoding"] or "utf-8", errors="replace")


if __name__ == "__main__":
    main()
