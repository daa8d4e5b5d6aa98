#!/bin/bash
# Installs twinbench, moves the prefix, and builds the SGEMM example and the manual's own from the
# installed files alone, as C and as C++. With nvcc there, it also compiles the cuBLAS half.
set -euo pipefail
cd "$(dirname "$0")/.."

common/make/setup.sh g++ pkgconf libclblast-dev
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
make install PREFIX="$outside/staged"
mv "$outside/staged" "$outside/prefix"
cd "$outside"
export PKG_CONFIG_PATH=$outside/prefix/lib/pkgconfig PATH=$outside/prefix/bin:$PATH

twinbench examples
awk '/^```$/ { exit } shown; /^```c$/ { shown = 1 }' prefix/share/doc/twinbench/docs/library.md >manual.c
read -ra flags < <(pkg-config --cflags --libs twinbench clblast OpenCL)
for compiler in 'gcc -std=c99' 'g++ -std=c++11 -x c++'; do
    read -ra compile <<<"$compiler -O2 -Wall -Wextra -Wpedantic -Wconversion -Werror"
    "${compile[@]}" -DCL_TARGET_OPENCL_VERSION=120 -c manual.c "${flags[@]}"
    "${compile[@]}" examples/library/sgemm.c -o sgemm "${flags[@]}"
    ./sgemm 128 sgemm.json >/dev/null
    twinbench report sgemm.json | grep 'check passed'
    rm sgemm.json
    if command -v nvcc >/dev/null; then
        nvcc -DWITH_CUBLAS -x "$([[ $compiler == gcc* ]] && echo c || echo c++)" \
            -Iprefix/include -c examples/library/sgemm.c
    fi
done
