#!/bin/bash
# Makes the recorded runs of results/, on a machine with an NVIDIA GPU.
# usage: tests/bench/record.sh FOLDER [runs] [bench] [tune] [tests]
set -euo pipefail

folder=$1
shift
mkdir -p "$folder/logs"
make test-programs
twinbench=build/bin/twinbench
on_gpu="clocks verdicts separate sequence explain peers process large-ffts library python"
on_gpu+=" record-cost data placement commands"

# Prints a command, and then runs it.
logged() {
    echo "\$ $*"
    "$@" 2>&1
}

# Needs libclblast-dev.
record_sgemm() {
    local cuda=${CUDA_HOME:-/usr/local/cuda}
    cc -O2 -DWITH_CUBLAS kernels/examples/library/sgemm.c -o build/sgemm -Ibuild/include \
        -I"$cuda/include" -Lbuild/lib -L"$cuda/lib64" -Wl,-rpath,"$PWD/build/lib" \
        -ltwinbench -lclblast -lOpenCL -lcublas -lcudart
    build/sgemm 4096 "$folder/sgemm.json"
}

# The port has planted faults, so `diff` exits with 1.
record_diff() {
    cp build/tests/programs/solver_{cuda,opencl} build
    (cd build && bin/twinbench diff --run './solver_cuda n=262144' \
        --run './solver_opencl n=262144 late=17 slow wait' --json diff.json) || [ $? -eq 1 ]
    mv build/diff.json "$folder"
}

record_runs() {
    local cases=(tests/cases/{roots,saxpy,sum}.ini kernels/examples/{heat,histogram,matmul,stencil}.ini)
    local name
    # A first pass fills the drivers' caches, so that no plan's time is that of a cold compiler.
    $twinbench run >/dev/null
    $twinbench fft-table --samples 2 >/dev/null
    logged make run-cuda run-opencl >"$folder/logs/run-cuda-run-opencl.txt"
    $twinbench run empty fft count spin --set duration=10us,100us,1ms --on cuda,opencl \
        --json "$folder/twins.json"
    $twinbench fft-table --json "$folder/fft-table.json"
    $twinbench run copy --set direction=upload,download,device --set memory=pinned,pageable \
        --max-time 0.5 --json "$folder/copies.json"
    $twinbench run fft --set length=512,2048 --cache cold --json "$folder/cold-cache.json"
    $twinbench run "${cases[@]}" --explain --json "$folder/ports.json"
    $twinbench run tests/cases/roots.ini --math precise --json "$folder/roots-precise.json"
    $twinbench run tests/cases/placement.ini --on cuda,cuda,cuda,opencl,opencl \
        --json "$folder/placement.json"
    $twinbench run kernels/examples/heat.ini --on cuda --set 2:launch=graph --json "$folder/graph.json"
    record_sgemm
    record_diff
    for name in events async cycles units dead-code last-kernel warm-up math graph; do
        TIMEFORMAT="$name %1R s"
        time $twinbench lesson "$name" >/dev/null 2>&1
    done 2>"$folder/logs/lesson-times.txt"
    $twinbench lesson all --json "$folder/lessons.json" # now that the drivers' caches are full
}

[ $# -gt 0 ] || set -- runs bench tune tests
for part; do
    case $part in
    runs) record_runs ;;
    bench) logged make bench ARGS="$on_gpu --keep $folder" >"$folder/logs/bench.txt" ;;
    tune) logged make bench ARGS="tune --keep $folder" >"$folder/logs/bench-tune.txt" ;;
    tests) { $twinbench --version && logged make test-gpu; } >"$folder/logs/test-gpu.txt" ;;
    *) echo "record.sh: unknown part '$part'; choose from runs, bench, tune, tests" >&2 && exit 2 ;;
    esac
done
