#!/bin/sh
# `make install` and `make uninstall`. usage: install.sh install|uninstall
# Takes BUILD, INSTALL_PREFIX and INSTALL_DESTDIR from the environment.
set -eu
umask 022

prefix=$INSTALL_PREFIX
# Not every shell expands the tilde of PREFIX=~/.local.
case $prefix in \~ | \~/*) prefix=$HOME${prefix#\~} ;; esac
root=$INSTALL_DESTDIR$prefix
case $root in /* | '') ;; *) root=./$root ;; esac

# Every installed file is listed here, so that nothing else is ever removed.
list=$root/share/twinbench/installed-files

remove_listed() {
    while IFS= read -r file; do
        rm -f "$root/$file"
    done <"$list"
    rm "$list"
    for folder in lib/twinbench lib/cmake/twinbench share/twinbench share/doc/twinbench; do
        [ ! -d "$root/$folder" ] || find "$root/$folder" -depth -type d -empty -delete
    done
}

# usage: put MODE SOURCE DESTINATION
put() {
    printf '%s\n' "$3" >>"$list"
    install -D -m "$1" "$2" "$root/$3"
}

# usage: put_tree SOURCE_FOLDER DESTINATION_FOLDER
put_tree() {
    [ -d "$1" ] || return 0
    find "$1" -type f | while IFS= read -r file; do
        put 644 "$file" "$2/${file#"$1"/}"
    done
}

# usage: put_link TARGET DESTINATION
put_link() {
    printf '%s\n' "$2" >>"$list"
    mkdir -p "$root/${2%/*}"
    ln -sfT "$1" "$root/$2"
}

put_library() {
    soname=$(readlink "$BUILD/lib/libtwinbench.so")
    for file in "lib/$soname" lib/pkgconfig/twinbench.pc include/twinbench.h; do
        put 644 "$BUILD/$file" "$file"
    done
    put_link "$soname" lib/libtwinbench.so
    put_tree "$BUILD/lib/cmake" lib/cmake
    put_tree "$BUILD/lib/twinbench/library" lib/twinbench/library
}

put_everything() {
    put 755 "$BUILD/bin/twinbench" bin/twinbench
    put 755 "$BUILD/lib/twinbench/read-source" lib/twinbench/read-source
    [ ! -f "$BUILD/lib/twinbench/run-nvrtc" ] ||
        put 755 "$BUILD/lib/twinbench/run-nvrtc" lib/twinbench/run-nvrtc
    back_ends=
    for file in "$BUILD"/lib/twinbench/*.so; do
        [ -f "$file" ] || continue
        put 644 "$file" "lib/twinbench/${file##*/}"
        back_ends="$back_ends $(basename "$file" .so)"
    done
    put_tree "$BUILD/lib/twinbench/capture" lib/twinbench/capture
    put 644 "$BUILD/manual/twinbench.1" share/man/man1/twinbench.1
    put 644 "$BUILD/manual/twinbench.bash" share/bash-completion/completions/twinbench
    put 644 "$BUILD/manual/twinbench.zsh" share/zsh/site-functions/_twinbench
    put 644 "$BUILD/manual/twinbench.fish" share/fish/vendor_completions.d/twinbench.fish
    put_library
    put 644 docs/result.schema.json share/twinbench/result.schema.json
    put_tree kernels/examples share/twinbench/examples
    put_tree docs share/doc/twinbench/docs
    # The pages link to these by their places in the checkout.
    put_link ../../twinbench/results share/doc/twinbench/results
    put_link ../../../twinbench/examples share/doc/twinbench/kernels/examples
    for file in results/*.json; do
        [ ! -f "$file" ] || put 644 "$file" "share/twinbench/$file"
    done
    for file in README.md LICENSE*; do
        [ ! -f "$file" ] || put 644 "$file" "share/doc/twinbench/$file"
    done
    echo "install: $root/bin/twinbench, with the back ends:${back_ends:- none}" >&2
}

if [ "$1" = uninstall ] && [ ! -f "$list" ]; then
    echo "uninstall: twinbench is not installed in $root" >&2
elif [ "$1" = uninstall ]; then
    remove_listed
    echo "uninstall: removed twinbench from $root" >&2
elif ! mkdir -p "${list%/*}" 2>/dev/null || [ ! -w "${list%/*}" ]; then
    echo "install: cannot write in $root. Use sudo, or PREFIX=~/.local" >&2
    exit 1
else
    # An older version's back end must not stay beside the new program.
    [ ! -f "$list" ] || remove_listed
    mkdir -p "${list%/*}"
    put_everything
fi
