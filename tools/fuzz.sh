# shellcheck shell=bash
# Runs the targets of the fuzzer in build/fuzz. Sourced by ./dev.

# fuzz_target SECONDS TARGET. Its corpus is kept, so that the next run goes on from there.
fuzz_target() {
  local folder=build/fuzz/runs/$2
  mkdir -p "$folder/corpus"
  # Some targets write and sync files for every input.
  [[ ! -w /dev/shm ]] || local -x TMPDIR=/dev/shm
  if UBSAN_OPTIONS=print_stacktrace=1 build/fuzz/bin/fuzzer --target="$2" -max_total_time="$1" \
    -max_len=8192 -timeout=25 -artifact_prefix="$folder/" "$folder/corpus" >"$folder/log" 2>&1; then
    sed -En "s/^#([0-9]+)\sDONE +cov: ([0-9]+).*/$2: no fault in \1 inputs, \2 edges reached/p" "$folder/log"
  else
    grep -v '^#[0-9]' "$folder/log" | tail -n 60
    echo "$2: FAILED; see $folder/log, and repeat it with build/fuzz/bin/fuzzer --target=$2 FILE"
    return 1
  fi
}

# fuzz_targets SECONDS [TARGET...] runs one target a job, and by default all of them.
fuzz_targets() {
  local known target
  known=$(build/fuzz/bin/fuzzer)
  for target in "${@:2}"; do
    grep -qxF -- "$target" <<<"$known" && continue
    say "there is no target \"$target\"; there are: ${known//$'\n'/ }"
    return 2
  done
  local chosen=${*:2}
  export -f fuzz_target
  xargs -n 1 -P "$JOBS" bash -c 'fuzz_target "$@"' fuzz "$1" <<<"${chosen:-$known}" || return 1
}
