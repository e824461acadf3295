# What scripts/test.sh and .ci/run share. Source it from the repository's root.
# shellcheck shell=bash

# The root workspace, and each crate that keeps out of it.
workspaces=(Cargo.toml)
for manifest in examples/*/Cargo.toml */Cargo.toml; do
  if grep -q '^\[workspace\]' "$manifest"; then workspaces+=("$manifest"); fi
done

missing=()

# Shows a command, with the time so far, and runs it.
step() {
  echo "==> [${SECONDS}s] $*" >&2
  "$@"
}

# need PROGRAM PACKAGE...: notes the packages for install_missing, unless the program is there.
need() {
  command -v "$1" >/dev/null || missing+=("${@:2}")
}

# A package that cannot be had does not stop the run: the tests that need it will fail and say so.
install_missing() {
  ((${#missing[@]})) || return 0
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300) available=()
  if ! command -v apt-get >/dev/null; then
    echo "Install the equivalents of these Debian packages: ${missing[*]}" >&2
    return 0
  fi
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  step "${apt[@]}" update
  for package in "${missing[@]}"; do
    if apt-get --simulate install "$package" &>/dev/null; then
      available+=("$package")
    else
      echo "This system offers no $package." >&2
    fi
  done
  step "${apt[@]}" install --yes --no-install-recommends "${available[@]}"
  missing=()
}
