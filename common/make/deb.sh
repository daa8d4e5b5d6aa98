#!/bin/sh
# `make deb`: packs what `make install PREFIX=/usr` installs, for this release of Debian or Ubuntu.
# Takes BUILD and VERSION from the environment, and the maintainer from DEBFULLNAME and DEBEMAIL.
set -eu
umask 022

if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "deb: this needs Debian's or Ubuntu's dpkg-dev: run \`make setup\`" >&2
    exit 1
fi

architecture=$(dpkg --print-architecture)
package=$BUILD/twinbench_${VERSION}_$architecture.deb
maintainer="${DEBFULLNAME:-twinbench maintainers} <${DEBEMAIL:-nobody@twinbench.invalid}>"
: "${SOURCE_DATE_EPOCH:=$(date +%s)}"

# dpkg's tools expect a source package, with the tree to pack in debian/twinbench.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/twinbench
usr=$root/usr
docs=$usr/share/doc/twinbench

programs_and_libraries() {
    find "$usr/bin" "$usr/lib" -type f \( -perm -100 -o -name '*.so*' \) "$@"
}

lay_out_as_debian_does() {
    rm "$usr/share/twinbench/installed-files" # or `make uninstall` could remove dpkg's files
    mv "$usr/share/zsh/site-functions" "$usr/share/zsh/vendor-completions"
    programs_and_libraries -exec strip --strip-unneeded --remove-section=.comment {} +
    gzip -9n "$usr/share/man/man1/twinbench.1"
    gzip -9n >"$docs/changelog.gz" <"$work/debian/changelog"
    install -m 644 common/make/debian/copyright "$docs"
    install -D -m 644 common/make/debian/lintian-overrides "$usr/share/lintian/overrides/twinbench"
}

# The parts that link CUDA are loaded only when they are used, so what they need is only suggested.
# A toolkit often comes from no package. Any other library that comes from none is an error.
find_dependencies() {
    printf '%s=\n' shlibs:Suggests opencl:Depends >debian/substvars
    set -- -name cuda.so -o -name run-nvrtc
    programs_and_libraries ! \( "$@" \) -printf '-e%p\0' | shlibdeps -dDepends >>debian/substvars
    programs_and_libraries \( "$@" \) -printf '-e%p\0' |
        shlibdeps -dSuggests --ignore-missing-info >>debian/substvars
    # The OpenCL loader opens a runtime by name, which no linker sees.
    [ ! -f "$usr/lib/twinbench/opencl.so" ] ||
        echo 'opencl:Depends=pocl-opencl-icd | opencl-icd' >>debian/substvars
}

# The system's folders go first, since a CUDA toolkit on LD_LIBRARY_PATH has its own OpenCL loader.
shlibdeps() {
    system=lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
    xargs -0 --no-run-if-empty dpkg-shlibdeps --warnings=1 -O "-l/$system" "-l/usr/$system" "$@"
}

write_control_files() {
    echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
    soname=$(readlink "$usr/lib/libtwinbench.so")
    echo "libtwinbench ${soname##*.} twinbench (>= $VERSION)" >"$root/DEBIAN/shlibs"
    find_dependencies
    dpkg-gencontrol -Pdebian/twinbench
    (cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
}

said=$(INSTALL_PREFIX=/usr INSTALL_DESTDIR=$root common/make/install.sh install 2>&1) ||
    { echo "$said" >&2 && exit 1; }
mkdir "$root/DEBIAN"
{ echo "Maintainer: $maintainer" && cat common/make/debian/control; } >"$work/debian/control"
cat >"$work/debian/changelog" <<END
twinbench ($VERSION) unstable; urgency=medium

  * The changes are listed in /usr/share/doc/twinbench/docs/changelog.md.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END
lay_out_as_debian_does
(cd "$work" && write_control_files)
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "deb: wrote $package, ${said##*, }" >&2
