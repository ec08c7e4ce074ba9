#!/bin/sh
test_description='what real senders put on the wire becomes the right records'
. "$(dirname "$0")/lib.sh"

test_expect_success 'every case gives its records, and no others' '
    set_clock 2026-12-25T12:00:00Z && TZ=UTC && export TZ && start_stack &&
    records=$("$SOURCE_DIR/tests/e2e/wire/check.py" send "$SYSLOG_PORT") &&
    wait_until count_is "$records" &&
    "$SOURCE_DIR/tests/e2e/wire/check.py" compare
'

test_done
