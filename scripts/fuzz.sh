#!/usr/bin/env bash
# Builds a fuzz target on stable Rust, and runs it on its corpus and seeds. See fuzz/README.md.
set -euo pipefail
cd "$(dirname "$0")/.."

usage() {
  echo "usage: $0 {read|lower|stack_map|compact_table} [SECONDS [LIBFUZZER_OPTION...]]" >&2
  echo "       $0 replay" >&2
  exit 2
}

host=$(rustc --print host-tuple)
programs=fuzz/target/$host/release

# With an explicit --target, build scripts and macros are left without instrumentation.
build() {
  local coverage=(level=4 inline-8bit-counters pc-table trace-compares)
  RUSTFLAGS="--cfg fuzzing -Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
    cargo build --manifest-path fuzz/Cargo.toml --release --target "$host" --bin "$1"
}

# The cases of linking are left out, since each holds several modules.
seed_with_assembly() {
  git ls-files -z '*.ll' ':!tests/linking' | while IFS= read -r -d '' file; do
    cp "$file" "$1/${file//\//-}"
  done
}

seed_with_stack_maps() {
  for program in tests/programs/*.ll; do
    cargo run -q -- lower "$program" | llc-22 -filetype=obj |
      llvm-objcopy-22 --dump-section ".llvm_stackmaps=$1/${program##*/}" - /dev/null
  done
}

# An object has a section for each function, which a linker joins.
seed_with_compact_tables() {
  local object=fuzz/target/seed.o
  for program in tests/programs/*.ll; do
    cargo run -q -- compile "$program" -o "$object"
    ld.lld-22 -shared "$object" -o - |
      llvm-objcopy-22 --dump-section "tenure_roots=$1/${program##*/}" - /dev/null
  done
}

fuzz() {
  local target=$1 seconds=${2:-600} corpus=fuzz/corpus/$1
  shift $(($# < 2 ? $# : 2))
  build "$target"
  mkdir -p "$corpus" "fuzz/artifacts/$target"
  case $target in
    stack_map) seed_with_stack_maps "$corpus" ;;
    compact_table) seed_with_compact_tables "$corpus" ;;
    *) seed_with_assembly "$corpus" ;;
  esac
  "$programs/$target" "$corpus" -max_total_time="$seconds" -timeout=10 -max_len=16384 \
    -dict=fuzz/assembly.dict -artifact_prefix="fuzz/artifacts/$target/" -print_final_stats=1 "$@"
}

# Prints the first line of what this version of LLVM has against a file.
complaint() {
  "opt-$1" -passes=verify -disable-output "$2" 2>&1 | head -n 1 || true
}

# An input may be in an older dialect, or name a strategy that only tenure has. Its output must be
# as acceptable as it is: invalid debug info draws a warning, which lowering must not bring about.
replay() {
  local kept=fuzz/artifacts/replay accepted=0 bad_inputs=0 bad_outputs=0
  build lower
  rm -rf "$kept"
  mkdir -p "$kept"
  KEEP_ACCEPTED=$kept "$programs/lower" fuzz/corpus/lower -runs=0 -verbosity=0 -artifact_prefix="$kept/"
  for input in "$kept"/*.in.ll; do
    local output=${input%.in.ll}.out.ll version=22 before after
    accepted=$((accepted + 1))
    before=$(complaint 22 "$input")
    if [[ -n $before && -z $(complaint 16 "$input") ]]; then
      version=16 before=
    fi
    after=$(complaint "$version" "$output")
    if [[ $before == *"unsupported GC"* ]]; then
      before=
    fi
    if [[ $before == *"unrecognized architecture"* || $before == *"failed to infer data layout"* ]]; then
      rm "$input" "$output"
    elif [[ -n $before ]] &&
      ! opt-22 -passes=verify -disable-output "$input" 2>/dev/null; then
      bad_inputs=$((bad_inputs + 1))
      echo "$input: $before"
    elif [[ -n $after && -z $before ]]; then
      bad_outputs=$((bad_outputs + 1))
      echo "$output: $after"
    else
      rm "$input" "$output"
    fi
  done
  echo "tenure accepted $accepted inputs; LLVM refused $bad_inputs of them, and the output of $bad_outputs others"
  ((bad_inputs + bad_outputs == 0))
}

case ${1:-} in
  read | lower | stack_map | compact_table) fuzz "$@" ;;
  replay) replay ;;
  *) usage ;;
esac
