#!/bin/sh
# Installs spaCy's small English pipeline, which pip cannot get by name, for the given Python.
set -u
python=$1
model=en_core_web_sm
"$python" -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$model'))" && exit 0

if command -v micromamba >/dev/null; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    packages=$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")
    micromamba create -y -q -p "$scratch/env" -c conda-forge --no-deps "spacy-model-$model" &&
        find "$scratch/env" -type d -name "$model*" -prune -exec cp -R {} "$packages" \; &&
        exit 0
fi
"$python" -m spacy download "$model" >/dev/null 2>&1 ||
    echo "spaCy's English tagger could not be fetched now. Wordlock tries again when it needs it."
