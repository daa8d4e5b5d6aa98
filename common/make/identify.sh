#!/bin/sh
# Prints the C definitions of base/build.h. usage: identify.sh CONFIGURATION_FILE
# The commit comes from $COMMIT, a tarball's COMMIT file, or git.
set -eu

commit=${COMMIT:-}
if [ -z "$commit" ] && [ -f COMMIT ]; then
    commit=$(cat COMMIT)
elif [ -z "$commit" ] && [ -e .git ] && commit=$(git rev-parse --short=12 HEAD 2>/dev/null); then
    [ -z "$(git status --porcelain -- Makefile common cuda opencl kernels)" ] || commit=$commit-dirty
fi
checksum=$(cat "$1" common/*/*.[ch] common/source/reader/* cuda/*.[ch] cuda/*/* opencl/*.[ch] opencl/*/* \
    kernels/*.c[ul] 2>/dev/null | sha256sum)

cat <<END
#include "base/build.h"
const char BUILD_VERSION[] = "$VERSION";
const char BUILD_COMMIT[] = "${commit:-unknown}";
const char BUILD_ID[] = "$(echo "$checksum" | cut -c 1-12)";
END
