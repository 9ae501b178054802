#!/bin/sh
# Installs the small distribution into a clean environment, and uses it as a container would.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"
unset PYTHONPATH NUMBA_CACHE_DIR

"${PYTHON:-python3}" -m venv --without-pip env
pip() { "${PYTHON:-python3}" -m pip --python env/bin/python "$@"; }
pip install --quiet --compile --constraint "$root/constraints.txt" "$root/tagger"
size=$(du -sm env | cut -f1)
echo "The environment takes $size MB."
[ "$size" -lt 350 ]
if pip list 2>/dev/null | grep -iE '^(torch|streamlit|pandas|scipy) '; then exit 1; fi

cp "$root/tests/data/version-2/documents.slf" model.slf
cp "$root/sample_data/clinic/notes/02.txt" note.txt
env/bin/slf warm model.slf

# With the compiler taken away, only what `slf warm` left beside the source can run. Where nothing
# can be written, it must still be found.
env/bin/python -B - <<'PYTHON'
import tempfile

import numba.core.dispatcher


def refuse(*arguments, **_):
    raise PermissionError(f"not in this check: {arguments}")


numba.core.dispatcher._FunctionCompiler.compile = tempfile.TemporaryFile = refuse

import slf_app
from slf_app.cli import main
from slf_app.server import routes

model, note = slf_app.load("model.slf"), open("note.txt", encoding="utf-8").read()
names = [span.text for span in model.tag(note) if span.label == "NAME"]
assert names and names[0] not in model.redact(note)
main(["tag", "model.slf", "note.txt", "-o", "note.conll"], standalone_mode=False)
assert "B-NAME" in open("note.conll", encoding="utf-8").read()
PYTHON

env/bin/slf train note.conll -o new.slf 2>&1 | grep "Install the whole workbench.*uninstall slf-tagger"
