# shellcheck shell=bash
# The steps that ./dev is made of, and its closing report. Sourced by ./dev.

PYTHON=/usr/bin/python3 # Another python3 on PATH would not see Debian's packages.
REPORTS=$PWD/build/reports

# One job a core, if there are 1.5 GiB for each: a file that includes gRPC needs that much.
count_jobs() {
  local cores kib limit
  cores=$(nproc)
  kib=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null) || true
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < kib)); then kib=$((limit / 1024)); fi
  local fit=$((kib / (1536 * 1024)))
  echo $((fit < 1 ? 1 : fit < cores ? fit : cores))
}
JOBS=${JOBS:-$(count_jobs)}

# configure PRESET [CMAKE_FLAG...]
configure() { cmake --preset "$1" --log-level=WARNING -DBUILD_TESTING=ON "${@:2}" >/dev/null; }

# compile PRESET [TARGET...]
compile() { cmake --build --preset "$1" -j "$JOBS" ${2:+--target "${@:2}"}; }

# build PRESET [TARGET...]
build() { configure "$1" && compile "$@"; }

# unit_tests PRESET REPORT [CTEST_ARGUMENT...]
unit_tests() { GTEST_OUTPUT=xml:$REPORTS/$2/ ctest --preset "$1" -j "$JOBS" "${@:3}"; }

# program_tests PRESET REPORT [PYTEST_ARGUMENT...]. They mostly wait, so there are more workers than
# jobs. A worker takes whole files, whose tests may share a server.
program_tests() {
  LIVEGRID_BIN=$PWD/build/$1/bin/livegrid \
    LSAN_OPTIONS=suppressions=$PWD/tools/leaks.supp:print_suppressions=0 \
    with_tools "$PYTHON" -m pytest --junitxml="$REPORTS/$2/pytest.xml" -rN \
    --numprocesses=$((JOBS + 1)) --dist=loadfile "${@:3}"
}

# clang-tidy needs the compile commands and the generated headers, but no compiled code.
lint() {
  configure release || return
  ninja -C build/release -t targets all | awk -F: '$1 ~ /^[^\/].*\.pb\.h$/ { print $1 }' |
    xargs -r ninja -C build/release --quiet >/dev/null || return
  with_tools "$PYTHON" tools/lint.py --jobs "$JOBS" "$@"
}

# all_tests PRESET NAME
all_tests() {
  step "$2 unit tests" unit_tests "$1" "$2"
  step "$2 program tests" program_tests "$1" "$2"
}

# The parts of check-all. Each goes on after a failure, unless that was of its build.

# The lint runs beside the tests, on the time that they leave.
check_test() {
  step "release build" build release || return
  (renice -n 19 -p "$BASHPID" >/dev/null; step "lint" lint) >"$REPORTS/lint.log" 2>&1 &
  all_tests release release
  wait $!
  cat "$REPORTS/lint.log"
}

# Highway and simdjson are held to their portable code.
check_portable() {
  local -x LG_PORTABLE=true SIMDJSON_FORCE_IMPLEMENTATION=fallback
  step "portable build" build release && all_tests release portable
}

check_asan() { step "asan build" build asan && all_tests asan asan; }
check_tsan() { step "tsan build" build tsan && step "tsan unit tests" unit_tests tsan tsan; }
check_lint() { step "lint with the analyzer" lint --analyzer; }

# One worker: the first tests share Debian roots, and each of the others is a cluster of its own.
check_package() {
  step "packages" make_packages || return
  JOBS=$JOBS step "package tests" program_tests release package -n0 tests/deploy/packages
  LIVEGRID_DEPLOY=all step "every deployment" program_tests release deploy -n0 tests/deploy/rig
}

# beside_busy_core COMMAND... The load ends with the command, or with ./dev if that is killed.
beside_busy_core() {
  local status=0
  while kill -0 $$; do :; done 2>/dev/null &
  "$@" || status=$?
  kill $!
  return "$status"
}

# process_tests REPORT [PYTEST_ARGUMENT...]. Of the unit tests, only etcd's start processes.
process_tests() {
  local status=0
  (($# > 1)) || unit_tests release "$1" --tests-regex '^etcd$' || status=$?
  program_tests release "$@" && return "$status"
}

# repeat_tests ROUNDS [PYTEST_ARGUMENT...]
repeat_tests() {
  local round
  for ((round = 1; round <= $1; round++)); do
    if ((round % 2)); then
      step "round $round" process_tests "round-$round" "${@:2}"
    else
      step "round $round, busy core" beside_busy_core process_tests "round-$round" "${@:2}"
    fi || true
  done
}

start_report() { rm -rf "$REPORTS" && mkdir -p "$REPORTS"; }

# step NAME COMMAND...
step() {
  local start=$SECONDS status=0
  printf '\n== %s\n' "$1"
  "${@:2}" || status=$?
  printf '%s\t%s\t%s\n' "$1" "$status" $((SECONDS - start)) >>"$REPORTS/steps.tsv"
  return "$status"
}

finish_report() { "$PYTHON" tools/report.py "$REPORTS"; }
