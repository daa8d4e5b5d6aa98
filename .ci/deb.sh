#!/bin/bash
# Builds the Debian package, installs it with apt, uses it away from the checkout, and removes it.
# It needs root.
set -euo pipefail
cd "$(dirname "$0")/.."

if dpkg-query --status twinbench >/dev/null 2>&1; then
    echo "deb: this would replace the twinbench package that is installed; remove it first" >&2
    exit 1
fi
common/make/setup.sh bash-completion cmake fish libclblast-dev lintian zsh
outside=$(mktemp -d)
trap 'dpkg --purge twinbench >/dev/null 2>&1; rm -rf "$outside"' EXIT
# A CUDA toolkit brings a copy of the OpenCL loader, which must not hide the system's package.
cp "$(cc -print-file-name=libOpenCL.so.1)" "$outside"
rm -f build/twinbench_*.deb
LD_LIBRARY_PATH=$outside make deb

chmod 755 "$outside" # apt reads the package as another user
cp build/twinbench_*.deb "$outside/twinbench.deb"
cd "$outside"
export PATH=/usr/bin:/usr/sbin DEBIAN_FRONTEND=noninteractive

lintian --allow-root --fail-on error,warning twinbench.deb
depends=$(dpkg-deb --field twinbench.deb Depends)
for needed in gcc libclang libclfft libfftw3 libjansson opencl-icd; do
    grep -q "$needed" <<<"$depends"
done
if grep -Ei 'cuda|cufft|cupti|nvrtc|nvidia' <<<"$depends"; then
    echo "deb: CUDA must stay optional" >&2
    exit 1
fi

apt-get install -y -qq --no-install-recommends ./twinbench.deb
twinbench run --on opencl --json run.json
twinbench report run.json --format summary
twinbench examples
twinbench run examples/heat.ini --on opencl --samples 6

# Each finds its file with no setting. Container images tell dpkg to leave manual pages out.
dpkg-query --listfiles twinbench >files
grep -qx /usr/share/man/man1/twinbench.1.gz files
bash -c '. /usr/share/bash-completion/bash_completion; _completion_loader twinbench; complete -p twinbench' |
    grep -w _twinbench
zsh -fc 'autoload -U compinit; compinit -D; print $_comps[twinbench]' | grep -x _twinbench
fish -c 'complete --do-complete "twinbench repo"' | grep '^report'
cmake -S examples/library -B out >/dev/null
cmake --build out
out/sgemm 128

apt-get purge -y -qq twinbench
grep twinbench files | while read -r file; do
    [[ ! -e $file ]] || { echo "deb: $file was left behind" >&2 && exit 1; }
done
