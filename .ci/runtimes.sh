#!/bin/bash
# Runs the main job, the examples, the lessons, `record`, `replay`, `diff` and `tune` on real
# OpenCL runtimes. Each is unpacked into a folder of its own, so that the machine's default device
# stays as it is.
# usage: [RUNTIMES=FOLDER] runtimes.sh [pocl | intel | rusticl | pocl7]...
set -euo pipefail
cd "$(dirname "$0")/.."

home=$(realpath -m "${RUNTIMES:-build/runtimes}")
[ $# -gt 0 ] || set -- pocl intel rusticl

# What tests/runtimes expects is true of these versions.
INTEL=2026.2.1
POCL=7.1

install_intel() {
    common/make/setup.sh python3-venv
    /usr/bin/python3 -m venv "$folder"
    "$folder/bin/pip" install --quiet "intel-opencl-rt==$INTEL" "intel-cmplr-lib-rt==$INTEL"
}

# Installing the package itself would register two more platforms for every program.
install_rusticl() {
    [ "$(id -u)" -ne 0 ] || apt-get update -qq || true
    (cd "$folder" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" mesa-opencl-icd)
    dpkg-deb --extract "$folder"/*.deb "$folder"
    read -ra needs < <(dpkg-deb --field "$folder"/*.deb Depends | sed -E 's/ [(|][^,]*//g; s/,//g')
    common/make/setup.sh "${needs[@]}"
}

install_pocl7() {
    rmdir "$folder"
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "pocl-cpu=$POCL"
}

# Sets the variables that leave the loader with that runtime alone.
choose() {
    folder=$home/$1
    if [ "$1" != pocl ] && [ ! -f "$folder/installed" ]; then
        rm -rf "$folder"
        mkdir -p "$folder"
        "install_$1"
        : >"$folder/installed"
    fi
    case $1 in
    pocl) OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd ;;
    pocl7) OCL_ICD_VENDORS=$folder/etc/OpenCL/vendors ;;
    intel) OCL_ICD_VENDORS=$folder/lib/libintelocl.so ;;
    rusticl) OCL_ICD_VENDORS=$(echo "$folder"/usr/lib/*/libRusticlOpenCL.so.1) ;;
    esac
    export OCL_ICD_VENDORS RUSTICL_ENABLE=llvmpipe CUDA_VISIBLE_DEVICES=
}

for runtime; do
    [[ $runtime =~ ^(pocl|pocl7|intel|rusticl)$ ]] || {
        echo "runtimes.sh: '$runtime' is not pocl, intel, rusticl or pocl7" >&2
        exit 2
    }
done
make test-programs
for runtime; do
    echo "-- $runtime"
    choose "$runtime"
    TWINBENCH_RUNTIME=$runtime PYTHONPATH=tests/cli /usr/bin/python3 -B tests/runtimes/real_runtime.py
done
