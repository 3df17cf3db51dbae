# shellcheck shell=bash
# Set-up, building and checks, for the scripts. Sourcing this file moves to the repository's root.

SCRIPT=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

# Debian's Python packages belong to this interpreter, whichever python3 is on PATH.
readonly PYTHON=/usr/bin/python3
readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/hotwick
readonly OLDEST_NODE=18

readonly LIBRARY_PACKAGES=(
  libcli11-dev libfmt-dev libzstd-dev zlib1g-dev libprotozero-dev nlohmann-json3-dev libelf-dev
  libdw-dev libiberty-dev libsqlite3-dev libcapstone-dev libxxhash-dev
)
readonly BUILD_PACKAGES=(g++ cmake ninja-build pkg-config "${LIBRARY_PACKAGES[@]}")
readonly UNIT_TEST_PACKAGES=(libgtest-dev libgmock-dev librapidcheck-dev)

# With paths below the root, clones in other folders share what ccache holds.
if command -v ccache >/dev/null; then
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
fi

say() { printf '==> %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }

fail() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

# Prints the comment at the top of the running script, and exits with the given code.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$SCRIPT" >&$(($1 == 0 ? 1 : 2))
  exit "$1"
}

python() { PYTHONPATH=$PWD/tests "$PYTHON" "$@"; }

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=120 -o Dpkg::Use-Pty=0 "$@" </dev/null >&2
}

can_use_apt() { has apt-get && { ((EUID == 0)) || has sudo; }; }

update_apt_once() {
  [[ -z ${apt_is_updated:-} ]] || return 0
  # One dead source fails the update, though the others may hold all that we need.
  apt_get update || say "apt-get update failed; going on with the package lists that are here"
  apt_is_updated=1
}

apt_offers() {
  can_use_apt && update_apt_once &&
    [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

need_packages() {
  has dpkg-query ||
    fail "set-up needs Debian or Ubuntu; elsewhere install the likes of $* and use the CMake presets"
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  can_use_apt || fail "there is no sudo; as root, run: apt-get install ${missing[*]}"
  say "Installing ${missing[*]}"
  update_apt_once
  apt_get install -y --no-install-recommends "${missing[@]}" ||
    fail "apt-get could not install ${missing[*]}; mend what it reports and run this again"
}

# conda_install FOLDER PACKAGE...
conda_install() {
  local tool folder=$1
  shift
  tool=$(type -P micromamba conda | head -n 1) || true
  [[ -n $tool ]] || return 1
  say "Installing $* from conda-forge into $folder"
  if ! "$tool" create -q -y -p "$folder" --override-channels -c conda-forge "$@" >&2; then
    rm -rf "$folder"
    return 1
  fi
}

# conda_install_runtime jdk-N|dotnet-N
conda_install_runtime() {
  local version=${1#*-}
  case $1 in
    jdk-*) conda_install "$CACHE/runtimes/$1" "openjdk=$version" ;;
    dotnet-*) conda_install "$CACHE/runtimes/$1" "dotnet-sdk=$version" ;;
  esac
}

node_is_usable() {
  has node && has npm && [[ $(node --version) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= OLDEST_NODE))
}

need_node() {
  node_is_usable && return
  if [[ ! -d $CACHE/node ]]; then
    has node || need_packages nodejs
    has npm || need_packages npm
    node_is_usable && return
    conda_install "$CACHE/node" nodejs || true  # Ubuntu 22.04 has Node.js 12.
  fi
  PATH=$CACHE/node/bin:$PATH
  node_is_usable ||
    fail "the HTML report is built with Node.js $OLDEST_NODE or later; install that, or micromamba"
}

# Ubuntu 22.04 has no package of it.
need_toml() {
  local header=include/toml++/toml.h
  [[ ! -e /usr/$header ]] || return 0
  if [[ ! -e $CACHE/toml/$header ]] && apt_offers libtomlplusplus-dev; then
    need_packages libtomlplusplus-dev
    return
  fi
  [[ -e $CACHE/toml/$header ]] || conda_install "$CACHE/toml" tomlplusplus=3.3 ||
    fail "the build needs the headers of toml++ 3; install those, or micromamba"
  export CMAKE_INCLUDE_PATH=$CACHE/toml/include
}

need_jdk() { [[ -x ${JAVA_HOME:-}/bin/javac ]] || has javac || need_packages default-jdk-headless; }

need_dotnet() {
  need_packages python3
  python -m testbed --has dotnet && return
  local version
  for version in 10 9 8; do
    if apt_offers "dotnet-sdk-$version.0"; then
      need_packages "dotnet-sdk-$version.0"
      return
    fi
  done
  for version in 10 9 8; do
    conda_install_runtime "dotnet-$version" && return
  done
  say "No .NET SDK: only the Java half runs. Install the .NET SDK 8 or later, or micromamba."
}

need_all_runtimes() {
  local name
  for name in $(python -m testbed --absent); do
    conda_install_runtime "$name" ||
      say "$name is absent and will be skipped; it comes from conda-forge, through micromamba or conda"
  done
}

# Ubuntu's perf is tied to a kernel's package. binutils has the objdump of `perf annotate`.
need_perf() {
  need_packages binutils
  perf version &>/dev/null && return
  if apt_offers linux-perf; then
    need_packages linux-perf
  elif apt_offers "linux-tools-$(uname -r)"; then
    need_packages "linux-tools-$(uname -r)"
  else
    say "No perf for this kernel: the tests of codemap that need it will be skipped."
  fi
}

# The agent is tried under each. tests/testbed/c_libraries.py runs them.
need_c_libraries() {
  need_packages musl-tools patchelf
  [[ -d $CACHE/glibc-2.17 ]] || conda_install "$CACHE/glibc-2.17" sysroot_linux-64=2.17 ||
    say "The tests under glibc 2.17 will be skipped; it comes from conda-forge, through micromamba or conda."
}

need_chromium() {
  need_packages fonts-dejavu-core
  has chromium || has chromium-browser || has google-chrome && return
  if apt_offers chromium; then need_packages chromium; else need_packages chromium-browser; fi
}

need_web_packages() {
  need_node
  [[ web/node_modules/.package-lock.json -nt web/package-lock.json ]] ||
    (cd web && npm ci --no-audit --no-fund --loglevel=error)
}

# The server's package would start a service of the system, so it is only unpacked.
need_clickhouse() {
  local folder=$CACHE/clickhouse
  if ! dpkg-query -W clickhouse-common &>/dev/null && ! apt_offers clickhouse-common; then
    say "This system has no package of ClickHouse, so what needs it cannot run."
    return
  fi
  need_packages clickhouse-common
  local version
  version=$(dpkg-query -Wf '${Version}' clickhouse-common)
  [[ $(cat "$folder/version" 2>/dev/null) != "$version" ]] || return 0
  say "Unpacking clickhouse-server into $folder"
  rm -rf "$folder"
  mkdir -p "$folder"
  ! can_use_apt || update_apt_once
  (cd "$folder" && apt-get -qq -o APT::Sandbox::User=root download "clickhouse-server=$version" >&2 &&
    dpkg-deb -x clickhouse-server_*.deb .) || fail "cannot fetch clickhouse-server"
  echo "$version" >"$folder/version"
}

# Other people's readers of our exports. tests/testbed/readers.py runs them.
need_readers() {
  local otlp=1.45.1 node=24 chdb=3.4.0 folder=$CACHE/readers
  need_packages sqlite3 jq python3-jsonschema
  has go || need_packages golang-go
  if ! compgen -G "$folder/conda-meta/opentelemetry-proto-$otlp-*" >/dev/null ||
    ! compgen -G "$folder/conda-meta/nodejs-$node.*" >/dev/null; then
    rm -rf "$folder"
    if ! has micromamba && ! has conda; then
      say "The tests of OTLP, chdb and the Firefox Profiler will be skipped: they need programs from" \
        "conda-forge, through micromamba or conda."
      return
    fi
    conda_install "$folder" "opentelemetry-proto=$otlp" "nodejs=$node" || return
  fi
  # A lock file would have to list its engine for every platform.
  grep -qs "\"version\": \"$chdb\"" "$CACHE/chdb/node_modules/chdb/package.json" ||
    PATH=$folder/bin:$PATH npm install --prefix "$CACHE/chdb" --no-audit --no-fund --loglevel=error \
      "chdb@$chdb" || return
  [[ tests/readers/node_modules/.package-lock.json -nt tests/readers/package-lock.json ]] ||
    (cd tests/readers && PATH=$folder/bin:$PATH npm ci --no-audit --no-fund --loglevel=error)
}

# configure PRESET ON|OFF [CMAKE_OPTION...], where the second word is for the unit tests.
configure() {
  local preset=$1 tests=$2 packages=("${BUILD_PACKAGES[@]}")
  shift 2
  # A folder that has the tests keeps them, so that ctest still works after a build.
  ! grep -qs '^HOTWICK_TESTS:.*=ON$' "build/$preset/CMakeCache.txt" || tests=ON
  # Any of its flavours will do, and they exclude each other.
  pkg-config --exists libcurl 2>/dev/null || packages+=(libcurl4-openssl-dev)
  [[ $tests == OFF ]] || packages+=("${UNIT_TEST_PACKAGES[@]}")
  need_packages "${packages[@]}"
  need_toml
  need_jdk
  need_node
  cmake --preset "$preset" --log-level=WARNING "-DHOTWICK_TESTS=$tests" "$@" >/dev/null
}

# Takes the arguments of `configure`.
build() {
  configure "$@" || return
  say "Building in build/$1"
  cmake --build --preset "$1"
}

failed_checks=()

# check NAME COMMAND...: a failure is kept for `conclude`, so that one run shows them all.
check() {
  local name=$1 start=$SECONDS
  shift
  say "Checking: $name"
  if "$@"; then
    say "Passed: $name ($((SECONDS - start)) s)"
  else
    say "FAILED: $name ($((SECONDS - start)) s)"
    failed_checks+=("$name")
  fi
}

conclude() {
  ((${#failed_checks[@]} == 0)) || fail "failed:$(printf ' [%s]' "${failed_checks[@]}")"
  say "All passed"
}
