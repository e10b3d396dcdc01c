"""ZuCo result files, written to the documented layout: no real one was at hand."""

import h5py
import numpy as np
from scipy.io import savemat

EMPTY = np.empty((0, 0))


def sentence(text, looks, rng, rejected=()):
    """`looks` are (position, samples). Each evokes 8 µV at Cz after 100 ms."""
    starts = 400 + np.cumsum([0, *(n + 15 for _, n in looks)])
    raw = rng.normal(0, 2, (105, starts[-1] + 600)).astype(np.float32)
    for start in starts[:-1]:
        raw[-1, start + 45 : start + 56] += 8
    words = []
    for position, content in enumerate(text.split(), start=1):
        own = [i for i, (at, _) in enumerate(looks) if at == position]
        segments = [raw[:, starts[i] : starts[i] + looks[i][1]] for i in own]
        gazes = [
            np.array([np.arange(n), *np.outer([60 * position, 100, 900], np.ones(n))])
            for n in (looks[i][1] for i in own)
        ]
        segments = [
            np.array([[np.nan]]) if i in rejected else s for i, s in zip(own, segments, strict=True)
        ]
        word = {
            "nFixations": np.array([[len(own)]], float),
            "fixPositions": np.array([own], float) + 1,
            "rawEEG": segments,
            "rawET": gazes,
            "TRT": np.array([[sum(looks[i][1] for i in own)]], float),
            "TRT_t1": np.ones((1, 105)),
        }
        words.append({"content": content} | (word if own else dict.fromkeys(word, EMPTY)))
    bounds = [(60 * n + 30, 80, 60 * n + 90, 120) for n in range(len(words))]
    return {"content": text, "rawData": raw, "word": words, "wordbounds": np.array(bounds, float)}


def without_words(text):
    missing = np.array([[np.nan]])
    return {"content": text, "rawData": missing, "word": missing, "wordbounds": EMPTY}


def write_v7(path, sentences):
    def converted(value):
        if not isinstance(value, list):
            return value
        is_struct = isinstance(value[0], dict)
        array = np.empty(
            (1, len(value)), [(name, object) for name in value[0]] if is_struct else object
        )
        for index, own in enumerate(value):
            array[0, index] = tuple(map(converted, own.values())) if is_struct else own
        return array

    savemat(path, {"sentenceData": converted(sentences)})
    return path


def write_v73(path, sentences):
    """Fields are arrays of references, text is character codes, and axes are reversed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        store = file.create_group("#refs#")

        def references(values):
            made = [[put(store, f"r{next(names)}", own).ref] for own in values]
            return np.array(made, h5py.ref_dtype)

        def put(parent, name, value):
            if isinstance(value, list) and isinstance(value[0], dict):
                node, kind = parent.create_group(name), "struct"
                for field in value[0]:
                    if len(value) == 1:
                        put(node, field, value[0][field])
                    else:
                        node[field] = references([own[field] for own in value])
            elif isinstance(value, list):
                node, kind = parent.create_dataset(name, data=references(value)), "cell"
            elif isinstance(value, str):
                codes = np.array([[ord(character)] for character in value], np.uint16)
                node, kind = parent.create_dataset(name, data=codes), "char"
            elif value.size:
                node = parent.create_dataset(name, data=value.T)
                kind = "single" if value.dtype == np.float32 else "double"
            else:
                node, kind = parent.create_dataset(name, data=np.zeros(2, np.uint64)), "double"
                node.attrs["MATLAB_empty"] = np.uint8(1)
            node.attrs["MATLAB_class"] = np.bytes_(kind)
            return node

        names = iter(range(10**9))
        put(file, "sentenceData", sentences)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path
