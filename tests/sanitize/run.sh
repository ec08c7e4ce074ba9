#!/bin/sh
# Runs a command, and fails if it or any process that it started has left a sanitizer's report.
#
#   tests/sanitize/run.sh COMMAND...
#
# Reports go to files, since nobody reads a daemon's errors or its exit status.
set -u

reports=$(mktemp -d /tmp/cms-reports.XXXXXX) || exit 2
trap 'rm -rf "$reports"' EXIT
trap 'exit 1' HUP INT TERM
chmod 1733 "$reports" # some tests act as other users
cp "$(dirname "$0")/threads.supp" "$reports" && chmod 644 "$reports/threads.supp" || exit 2

common="log_path=$reports/report:log_exe_name=1"
export ASAN_OPTIONS="$common:detect_leaks=1:handle_abort=1:${ASAN_OPTIONS:-}"
export UBSAN_OPTIONS="$common:print_stacktrace=1:${UBSAN_OPTIONS:-}"
export TSAN_OPTIONS="$common:suppressions=$reports/threads.supp:second_deadlock_stack=1:atexit_sleep_ms=0:${TSAN_OPTIONS:-}"

"$@"
status=$?
for report in "$reports"/report.*; do
    test -s "$report" || continue
    awk -f "$(dirname "$0")/librelp-leaks.awk" "$report" && continue
    echo "--- ${report##*/}"
    cat "$report"
    status=1
done >&2
exit $status
