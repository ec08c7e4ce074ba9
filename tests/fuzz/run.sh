#!/bin/sh
# Fuzzes each target in turn, and fails if any finds a fault.
#
#   tests/fuzz/run.sh FUZZER FOLDER SECONDS TARGET...
#
# FOLDER/TARGET keeps the grown corpus for the next run, the log, and any input that failed.
set -u

fuzzer=$(realpath "$1") folder=$(realpath -m "$2") seconds=$3 && shift 3
seeds=$(realpath "$(dirname "$0")/corpus")
# Some targets sync files, which is quick only in memory.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d) && cd "$scratch" || exit 2
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

status=0
for target; do
    kept=$folder/$target
    mkdir -p "$kept/corpus"
    if FUZZ_TARGET=$target UBSAN_OPTIONS=print_stacktrace=1 "$fuzzer" -max_total_time="$seconds" -max_len=4096 \
        -timeout=30 -rss_limit_mb=1500 -close_fd_mask=2 -print_funcs=0 -artifact_prefix="$kept/" \
        "$kept/corpus" "$seeds/$target" >"$kept/log" 2>&1; then
        echo "$target: $(grep '^Done' "$kept/log")"
    else
        grep -v '^#[0-9]' "$kept/log" | sed "s/^/$target: /" >&2
        status=1
    fi
done
exit $status
