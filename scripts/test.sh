#!/usr/bin/env bash
# Runs every test, the ignored ones too. On Debian and its relatives, it first installs what is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/common.sh
source scripts/common.sh

# The dialect tests use all three. The others use the newest.
llvm_versions=(16 19 22)

case $(uname -m) in
  aarch64) foreign=x86_64 foreign_libc=libc6-dev-amd64-cross ;;
  *) foreign=aarch64 foreign_libc=libc6-dev-arm64-cross ;;
esac

install_tools() {
  for version in "${llvm_versions[@]}"; do
    need "llc-$version" "llvm-$version"
    need "clang-$version" "clang-$version"
  done
  need "ld.lld-${llvm_versions[-1]}" "lld-${llvm_versions[-1]}"
  [[ -e /usr/include/llvm-${llvm_versions[-1]}/llvm/IR/Intrinsics.td ]] || missing+=("llvm-${llvm_versions[-1]}-dev")
  need c++ g++
  need make make
  need cmake cmake
  need gdb gdb
  need git git
  need node nodejs
  need pkg-config pkgconf
  python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
  need script bsdutils
  need valgrind valgrind
  need "qemu-$foreign" qemu-user
  need "$foreign-linux-gnu-gcc" "gcc-${foreign/_/-}-linux-gnu" "$foreign_libc"
  [[ -e /usr/include/gc.h ]] || missing+=(libgc-dev)
  install_missing
}

# has_targets RUSTC TARGET...
has_targets() {
  for target in "${@:2}"; do
    [[ -d $("$1" --print target-libdir --target "$target" 2>/dev/null) ]] || return 1
  done
}

# The runtime's tests build it for the other architecture and for wasm32, which takes those standard libraries.
install_foreign_rust() {
  local targets=("$foreign-unknown-linux-gnu" wasm32-unknown-unknown) prefix=$PWD/target/foreign-rust version=1.94.0
  if has_targets "${CROSS_RUSTC:-rustc}" "${targets[@]}"; then
    return
  elif ! command -v micromamba >/dev/null; then
    rustup target add "${targets[@]}"
    return
  elif ! has_targets "$prefix/bin/rustc" "${targets[@]}"; then
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge --no-deps "rust=$version" \
      "rust-std-"{{aarch64,x86_64}-unknown-linux-gnu,wasm32-unknown-unknown}"=$version"
  fi
  export CROSS_RUSTC=$prefix/bin/rustc
}

install_tools
install_foreign_rust

# These spend most of their time on one core.
{
  step scripts/test-python.sh
  # Plugins register through linker sections, which an optimising build must not lose.
  for profile in no-lto release; do
    step cargo test --locked --profile "$profile" --package tenure-strategies --test registration
  done
} &
beside=$!
trap wait EXIT

for manifest in "${workspaces[@]}"; do
  step cargo test --manifest-path "$manifest" --workspace --locked --no-fail-fast -- --include-ignored
done

wait "$beside"
