#!/bin/sh
# Prints the C definitions of source/embedded.h. usage: embed.sh FILE...
set -eu

echo '#include "source/embedded.h"'
number=0
for file; do
    number=$((number + 1))
    echo "static const _Alignas(16) unsigned char FILE_${number}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done
echo 'const EmbeddedFile EMBEDDED_FILES[] = {'
number=0
for file; do
    number=$((number + 1))
    echo "{\"${file##*/}\", FILE_$number},"
done
echo '{0}};'
