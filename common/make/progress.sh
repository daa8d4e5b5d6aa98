#!/bin/sh
# Keeps the build's one line of progress. usage: progress.sh step|end FOLDER
set -eu

if [ "$1" = end ]; then
    [ ! -d "$2" ] || { rm -r "$2" && echo ' done' >&2; }
    exit
fi
mkdir -p "${2%/*}"
if mkdir "$2" 2>/dev/null; then
    printf 'building twinbench (V=1 shows the commands) ' >&2
fi
printf . >>"$2/steps"
[ $(($(wc -c <"$2/steps") % 8)) -ne 0 ] || printf . >&2
