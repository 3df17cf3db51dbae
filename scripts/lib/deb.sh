# shellcheck shell=bash
# The Debian package has the tarball's files, so one package serves every Debian and Ubuntu.

readonly MAINTAINER='The hotwick maintainers <maintainers@hotwick.example>'

# arrange_for_debian ROOT VERSION
arrange_for_debian() {
  local root=$1 version=$2 share=$1/usr/share
  local doc=$share/doc/hotwick
  mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
  gzip -9n "$share/man/man1/hotwick.1"

  sed -i 's|/usr/local/bin/|/usr/bin/|' "$share/hotwick/deploy/hotwick.service"
  install -D -m 644 -t "$root/usr/lib/systemd/system" "$share/hotwick/deploy/hotwick.service"

  install -D -m 644 /dev/stdin "$share/lintian/overrides/hotwick" <<'END'
# It brings its libraries, glibc and its loader too, and needs none of the system's.
hotwick: embedded-library
hotwick: shared-library-is-executable 0755 [usr/lib/hotwick/hotwick-loader]
hotwick: shared-library-lacks-prerequisites
hotwick: undeclared-elf-prerequisites
# The agent is a plug-in of runtimes, which nothing links. In /usr/lib, -agentlib:hotwick finds it.
hotwick: lacks-ldconfig-trigger
hotwick: package-name-doesnt-match-sonames
hotwick: shared-library-lacks-version
END

  # Small images drop all else in this folder.
  {
    printf 'Copyright %s the contributors to hotwick.\n' "$(date -ud "@$SOURCE_DATE_EPOCH" +%Y)"
    printf 'It is under the Apache License 2.0: /usr/share/common-licenses/Apache-2.0.\n\n'
    cat "$doc/licenses/README"
  } >"$doc/copyright"
  printf 'hotwick (%s) stable; urgency=medium\n\n  * Version %s.\n\n -- %s  %s\n' "$version" \
    "$version" "$MAINTAINER" "$(date -Rud "@$SOURCE_DATE_EPOCH")" | gzip -9n >"$doc/changelog.gz"
}

# make_deb TREE VERSION ARCHITECTURE OUTPUT. It uses TREE up.
make_deb() {
  local root=$1.root version=$2 architecture=$3 output=$4
  mkdir -p "$root/DEBIAN"
  mv "$1" "$root/usr"
  arrange_for_debian "$root" "$version"
  (cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum) >"$root/DEBIAN/md5sums"
  cat >"$root/DEBIAN/control" <<END
Package: hotwick
Version: $version
Architecture: $architecture
Maintainer: $MAINTAINER
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Recommends: libcurl4, ca-certificates
Suggests: libdebuginfod1
Section: devel
Priority: optional
Description: profiler for running HotSpot JVMs and .NET
 hotwick records CPU time, memory and waiting, with no root, restart or flag
 on the target. It finds leaks and contended locks, probes live methods,
 explains crashes, and says what it lost.
END
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$output" >/dev/null
}
