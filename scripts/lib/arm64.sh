# shellcheck shell=bash
# What it takes to build for arm64 and run the result on x86-64. Source setup.sh first.

# Debian's arm64 libraries and JDK, only unpacked: the system's own packages stay as they are.
readonly ARM64_ROOT=$CACHE/arm64
readonly ARM64_PACKAGES=(
  "${LIBRARY_PACKAGES[@]}" "${UNIT_TEST_PACKAGES[@]}" libc6-dev libstdc++6 libcurl4-openssl-dev
  libtomlplusplus-dev default-jre-headless
)

# arm64_apt FOLDER ARGUMENT...: apt-get as on an empty arm64 machine, with its state in FOLDER.
arm64_apt() {
  local state=$1
  shift
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root \
    -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" \
    -o Debug::NoLocking=1 "$@" </dev/null >&2
}

unpack_arm64_root() {
  local state=$ARM64_ROOT/.apt package link
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  touch "$state/status"
  # Other sources may have nothing for arm64.
  arm64_apt "$state" update || true
  arm64_apt "$state" install -y --download-only --no-install-recommends "${ARM64_PACKAGES[@]}" ||
    return
  for package in "$state"/archives/*.deb; do dpkg-deb -x "$package" "$ARM64_ROOT" || return; done
  rm -rf "$state"
  # A link to an absolute path would lead to this machine's own files.
  while IFS= read -r -d '' link; do
    ln -sfnr "$ARM64_ROOT$(readlink "$link")" "$link"
  done < <(find "$ARM64_ROOT" -type l -lname '/*' -print0)
}

need_arm64() {
  need_packages g++-aarch64-linux-gnu qemu-user
  export HOTWICK_ARM64_ROOT=$ARM64_ROOT
  [[ $(cat "$ARM64_ROOT/.packages" 2>/dev/null) != "${ARM64_PACKAGES[*]}" ]] || return 0
  say "Unpacking Debian's arm64 libraries and JDK into $ARM64_ROOT"
  rm -rf "$ARM64_ROOT"
  unpack_arm64_root || fail "cannot fetch the arm64 packages; the cross build needs Debian's sources"
  echo "${ARM64_PACKAGES[*]}" >"$ARM64_ROOT/.packages"
}
