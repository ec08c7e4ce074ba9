#!/bin/sh
test_description='a short fault campaign with two managers and a standby cms-triggerd'
. "$(dirname "$0")/../lib.sh"

# The scratch folder's own name leaves more room for those of sockets.
chaos() {
    TMPDIR=$scratch python3 -B "$SOURCE_DIR/tests/chaos/chaos.py" --build "$BUILD_DIR" --runs 1 "$@"
}

test_expect_success 'senders and readers lose and double nothing when either manager fails, or both' '
    chaos --doubled --faults interrupt-migration,power-manager+kill-triggerd,kill-manager+kill-manager,full-manager+kill-relay,commit-window
'

test_expect_success 'nor do the rules when the lease passes on' '
    chaos --doubled --seed 2 --faults power-manager+takeover-term,commit-save,takeover-stop+kill-manager,takeover-kill
'

test_expect_success 'a takeover needs a standby' '
    test_expect_code 2 chaos --faults takeover-kill 2>err && grep "takeover-kill needs --doubled" err
'

test_done
