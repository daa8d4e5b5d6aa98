#!/bin/bash
# Installs the Python package in each of the three ways, under paths with a space. It then deletes
# the sources, and uses the package and the command.
set -euo pipefail
cd "$(dirname "$0")/.."

common/make/setup.sh python3-venv python3-pyopencl
tests=$PWD/tests/python
outside=$(mktemp -d --tmpdir 'twinbench python.XXXXXX')
trap 'rm -rf "$outside"' EXIT
unset BUILD PYTHONPATH TWINBENCH_PREFIX
export CFLAGS=${CFLAGS:--O0} WITH_VKFFT=0 PIP_NO_INDEX=1 PIP_NO_CACHE_DIR=1 PIP_QUIET=1

mkdir "$outside/checkout"
git ls-files -z --cached --others --exclude-standard |
    tar -c --null --ignore-failed-read -T - | tar -x -C "$outside/checkout"
cd "$outside/checkout"
git init --quiet
git add .
git -c user.name=test -c user.email=test@localhost commit --quiet --message test
for way in folder wheel git; do
    /usr/bin/python3 -m venv --system-site-packages "../$way"
done

echo "python: a missing library is named" >&2
for missing in CC=false 'WITH_CUDA=0 WITH_OPENCL=0'; do
    # shellcheck disable=SC2086 # a list of settings
    if said=$(env $missing ../folder/bin/pip install . 2>&1); then exit 1; fi
    grep -q 'apt install .*libjansson-dev' <<<"$said"
done

echo "python: installing from a folder, a wheel of the sdist, and git" >&2
../folder/bin/pip install .
export WITH_CUDA=0 # once is enough
PYTHONPATH=common/python /usr/bin/python3 -B -c 'import build_backend as b; b.build_sdist("..")'
../wheel/bin/pip wheel --wheel-dir .. ../twinbench-*.tar.gz
../wheel/bin/pip install ../twinbench-*-py3-none-linux_"$(uname -m)".whl
../git/bin/pip install "git+file://${PWD// /%20}"
cd ..
rm -rf checkout twinbench-*

for way in folder wheel git; do (
    echo "python: using the $way install" >&2
    mkdir "use $way"
    cd "use $way"
    PATH=$outside/$way/bin:$PATH
    python -c 'import importlib.metadata as m, importlib.resources as r, twinbench as t
assert t.__version__ == m.version("twinbench") and (r.files(t) / "py.typed").is_file()'
    python -B "$tests/with_opencl.py" Manual
    twinbench examples
    twinbench run examples/transpose.ini --on opencl --samples 6 --json run.json >/dev/null
    twinbench report run.json | grep checked
    make --silent -C examples/programs
    cd examples/programs
    twinbench record --output first -- ./original
    twinbench record --output second -- ./port
    twinbench diff first second >/dev/null
    pip uninstall --yes twinbench
    [ -z "$(find "$outside/$way" -name '*twinbench*')" ]
) done
