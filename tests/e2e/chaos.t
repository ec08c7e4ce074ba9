#!/bin/sh
test_description='a short fault campaign, and the proof that its checker finds what is wrong'
. "$(dirname "$0")/lib.sh"

# The scratch folder's own name leaves more room for those of sockets.
chaos() {
    TMPDIR=$scratch python3 "$SOURCE_DIR/tests/chaos/chaos.py" --build "$BUILD_DIR" --runs 1 "$@"
}

# start NAME COMMAND...: all of these mostly wait, so they run side by side.
start() {
    name=$1 && shift && in_background "$@" >"$name.out" 2>&1 && echo $! >"$name.pid"
}

passes() {
    wait "$(cat "$1.pid")" || { sed 's/^/# /' "$1.out" >&5 && return 1; }
}

start disks chaos --faults power-file-manager,full-manager+kill-relay,power-triggerd,power-batch-agent,step-clock
start database chaos --faults interrupt-migration,commit-window,interrupt-merge,commit-change,damage-block --seed 2
start planted python3 "$SOURCE_DIR/tests/chaos/planted.py" "$BUILD_DIR" planted

test_expect_success 'power cuts and a full disk lose nothing, even where a mark outlives its records' '
    passes disks
'

test_expect_success 'nor do cut connections to the database; and a damaged block hides no other' '
    passes database
'

test_expect_success 'the checker finds a planted loss, double and skip, and mirrors that differ' '
    passes planted && output_is 6 grep -c "^found: " planted.out
'

test_expect_success 'the soak tells a leak of memory or descriptors from warming up' '
    PYTHONPATH=$SOURCE_DIR/tests/chaos python3 - <<END
from soak import judge
assert judge([(min(5000 + 100 * i, 9000), 20 + i % 3) for i in range(900)])[0]
assert not judge([(5000 + 2 * i, 20) for i in range(900)])[0]
assert not judge([(5000, 20 + i // 50) for i in range(900)])[0]
END
'

test_done
