#!/bin/sh
# Builds the libFuzzer targets with clang, and runs each from a fixed seed.
# usage: run.sh [NAME]...    FUZZ_RUNS and FUZZ_SEED choose a longer or another search.
set -eu
cd "$(dirname "$0")/../.."

folder=${BUILD:-build}/fuzz
llvm=${LLVM:-$(dirname "$(clang -print-resource-dir)")/../..}
flags="-std=c11 -D_GNU_SOURCE -Icommon -Itests -isystem $llvm/include -O1 -g -fno-sanitize-recover=all"
[ $# -gt 0 ] || set -- expression launch time npy case signature recording

# Writes each argument, with its escapes, as a file of the corpus.
seed_with() {
    count=0
    for input; do
        count=$((count + 1))
        printf '%b' "$input" >"$corpus/seed$count"
    done
}

seed() {
    case $1 in
    expression) seed_with 'ceil_div(n, 256) * (1 << 4) - 2^3' '-1.5e3f / a + 0x10u % 3' ;;
    launch) seed_with 'k<<<dim3(16,16,16), 512, 64, 0>>>(a);' '8192x16x16' '{2^10, 1e3}' ;;
    time) seed_with '0.094912 ms' '1,234.5e-4 seconds' '1.5 GB' '2^20' '5%' '1980 MHz' ;;
    npy) seed_with "\0223NUMPY\01\0\067\0{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}12345678" ;;
    case) cp tests/cases/*.ini tests/fuzz/views.ini "$corpus"
        for example in heat transpose particles; do # with a source that the fuzzer can find
            sed 's/^file = .*/file = saxpy.cl/' "kernels/examples/$example.ini" >"$corpus/$example.ini"
        done
        ;;
    recording)
        for whole in tests/fixtures/recording-?/; do
            cat "$whole/events.1" "$whole/data.1" >"$corpus/$(basename "$whole")-log"
            cp "$whole/twinbench-recording" "$corpus/$(basename "$whole")-run"
        done
        ;;
    signature)
        for cuda in tests/cases/*.cu kernels/examples/*.cu; do
            cat "$cuda" "${cuda%.cu}.cl" >"$corpus/$(basename "$cuda")"
        done
        ;;
    esac
}

rm -rf "$folder"
mkdir -p "$folder/obj"
# The readers of cases and recordings, with the layers that they call.
# shellcheck disable=SC2016 # the inner shell expands these
sed -n '/^rules$/,/^draft$/p; /^capture$/,/^recording$/p' tests/layers.txt |
    xargs -I {} find common/{} -name '*.c' ! -name main.c |
    FLAGS=$flags OBJECTS=$folder/obj xargs -n 1 -P "$(nproc)" sh -c \
        'clang $FLAGS -DBUILD_NVCC=\"nvcc\" -fsanitize=fuzzer-no-link,address,undefined -c "$0" -o "$OBJECTS/$(echo "$0" | tr / -).o"'
# No reader runs a kernel, so none is embedded.
common/make/embed.sh | clang -Icommon -x c -c - -o "$folder/obj/kernels.o"
ar rcs "$folder/parsers.a" "$folder"/obj/*.o

for name; do
    corpus=$folder/$name-corpus
    mkdir "$corpus"
    seed "$name"
    libraries=-lm longest=4096
    case $name in
    signature) runs=1000 libraries="-L$llvm/lib -Wl,-rpath,$llvm/lib -lclang -lm" ;;
    case) runs=15000 ;;
    recording) runs=100000 longest=8192 ;;
    *) runs=40000 ;;
    esac
    # shellcheck disable=SC2086 # the flags are several words
    clang $flags -fsanitize=fuzzer,address,undefined "tests/fuzz/fuzz_$name.c" "$folder/parsers.a" \
        $libraries -o "$folder/$name"
    runs=${FUZZ_RUNS:-$runs}
    if ! "$folder/$name" -seed="${FUZZ_SEED:-1}" -runs="$runs" -max_len=$longest -timeout=20 \
        -dict=tests/fuzz/words.dict -artifact_prefix="$folder/$name-" "$corpus" \
        >"$folder/$name.log" 2>&1; then
        tail -n 60 "$folder/$name.log"
        exit 1
    fi
    echo "fuzz_$name: $runs runs, nothing found"
done
