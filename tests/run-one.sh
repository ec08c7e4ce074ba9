#!/bin/bash
# Runs one test file for prove, so that a hang is a failure with a name.
#
#   tests/run-one.sh SECONDS TEST
set -o pipefail

# cmocka 1.1 reports a skipped test as "not ok", which TAP takes for a failure.
timeout --foreground --kill-after=30 "$@" | LC_ALL=C sed -uE 's/^not (ok [0-9]+ # SKIP )/\1/'
