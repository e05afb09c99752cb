# Shared by the scripts, which source it. It prints only to standard error, reads nothing from
# standard input, and stays in the caller's directory.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=$root/build

say() { echo "walsim: $*" >&2; }

# The code is one that no verdict uses.
give_up() {
  say "$@"
  exit 2
}

# The packages for these purposes, of those in scripts/packages, that are not installed.
missing_packages() {
  local purpose package wanted=() installed
  while read -r purpose package; do
    if [[ " $* " == *" $purpose "* ]]; then wanted+=("$package"); fi
  done <"$root/scripts/packages"
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null || true)
  for package in "${wanted[@]}"; do
    [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || echo "$package"
  done
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Without dpkg, it is left to CMake to name what is missing.
install_packages() {
  command -v dpkg-query >/dev/null || return 0
  local missing apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || command -v sudo >/dev/null ||
    give_up "ask root to run: apt-get install ${missing[*]}"
  say "installing ${missing[*]}"
  # One broken source makes the update fail, though the others will do.
  "${apt[@]}" update >&2 </dev/null || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 </dev/null ||
    give_up "could not install the packages; as root, run: apt-get install ${missing[*]}"
}

# Puts Debian's PostgreSQL server and client in build/postgres, where nothing starts them. Without
# apt, the tests that need them are skipped.
unpack_postgres() (
  [[ ! -x $build/postgres/pg_config ]] && command -v apt-get >/dev/null || return 0
  install_packages server
  work=$(mktemp -d "$build/postgres.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  chmod 755 "$work"
  cd "$work"
  download() {
    major=$(apt-cache depends postgresql 2>/dev/null | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')
    apt-get -qq -o APT::Sandbox::User=root download "postgresql-$major" "postgresql-client-$major" </dev/null
  }
  say "unpacking PostgreSQL in $build/postgres"
  # The lists of packages may be missing, or name a version that has gone.
  download 2>/dev/null || { as_root apt-get -qq update >&2 </dev/null || true; download >&2; } ||
    give_up "could not download Debian's PostgreSQL"
  for package in *.deb; do dpkg-deb --extract "$package" root; done
  ln -s "usr/lib/postgresql/$major/bin/pg_config" root/pg_config
  rm -rf "$build/postgres"
  mv root "$build/postgres"
)

# Configures build/ unless it already has all of these NAME=VALUE options.
configure() {
  local cache=$build/CMakeCache.txt option needed=
  if [[ -f $cache ]] && ! grep -qxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$cache"; then
    rm -rf "$cache" "$build/CMakeFiles" # the checkout was moved or copied
  fi
  local options=("${@/#/-D}")
  if [[ ! -f $cache ]]; then options=(-G Ninja -DWALSIM_TESTS=OFF "${options[@]}"); fi
  [[ -f $cache && (-f $build/build.ninja || -f $build/Makefile) ]] || needed=1
  for option in "$@"; do
    grep -qsx "${option%%=*}:[A-Z]*=${option#*=}" "$cache" || needed=1
  done
  [[ $needed ]] || return 0
  say "configuring $build"
  cmake -S "$root" -B "$build" "${options[@]}" >"$build/setup.log" 2>&1 </dev/null || {
    cat "$build/setup.log" >&2
    give_up "CMake failed"
  }
}

# Silent if there is nothing to do.
compile() {
  local target=$1 command
  command=(cmake --build "$build" --parallel "$(nproc)" --target "$target")
  if [[ ! -x $build/walsim ]]; then
    say "building; the first time takes a few minutes"
    if [[ -t 2 ]]; then
      "${command[@]}" >&2 </dev/null || give_up "the build failed"
      return
    fi
  fi
  "${command[@]}" >"$build/setup.log" 2>&1 </dev/null || {
    cat "$build/setup.log" >&2
    give_up "the build failed"
  }
}

# prepare "PURPOSE..." TARGET [NAME=VALUE...], while any other script waits its turn.
prepare() {
  local purposes=$1 target=$2
  shift 2
  mkdir -p "$build" || give_up "cannot create $build"
  (
    flock 9
    install_packages $purposes
    configure CMAKE_BUILD_TYPE=Release "$@"
    compile "$target"
  ) 9<"$build"
}
