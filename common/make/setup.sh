#!/bin/sh
# Installs whichever of twinbench's Debian or Ubuntu packages are missing, and any others named as
# arguments. It does not install CUDA.
set -eu

required="gcc libc6-dev libjansson-dev libfftw3-dev libclang-dev ocl-icd-opencl-dev libclfft-dev
          pocl-opencl-icd libcmocka-dev python3 python3-numpy python3-jsonschema
          diffutils dpkg-dev git patch $*"
optional="libvkfft-dev"

if ! command -v apt-get >/dev/null; then
    echo "setup: this is not Debian or Ubuntu. Install the equivalents of: $required $optional" >&2
    exit 1
fi

missing() {
    for package in $1; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            printf '%s ' "$package"
    done
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "setup: this needs root, and there is no sudo. As root, run: $*" >&2
        return 1
    fi
}

install_packages() {
    # shellcheck disable=SC2086 # a list of names
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1
}

required=$(missing "$required")
optional=$(missing "$optional")
if [ -z "$required$optional" ]; then
    echo "setup: nothing is missing" >&2
    exit 0
fi

echo "setup: installing $required$optional" >&2
# One unreachable source fails the update, though the others may hold all that is needed.
as_root apt-get update -qq || echo "setup: some package lists could not be updated" >&2
[ -z "$required" ] || install_packages "$required"
[ -z "$optional" ] || install_packages "$optional" ||
    echo "setup: going on without the optional $optional" >&2
