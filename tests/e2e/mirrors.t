#!/bin/sh
test_description='mirrors stay equal, and go on reading, while they and the database fail'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/mirrors-lib.sh"

# drain MIRROR REASON
drain() {
    at "$1" /v1/node/set -f -d "{\"nodes\":\"n1\",\"state\":\"drain\",\"reason\":\"$2\"}"
}

# shows MIRROR 'REASON STALE'
shows() {
    output_is "$2" ask "$1" '/v1/nodes?nodes=n1' 'select(.name) | .reason, .stale == true' -m 5
}

# frozen DAEMON COMMAND...
frozen() {
    frozen_pid=$(daemon_pid "$1") && shift && kill -s STOP "$frozen_pid" && "$@"
    frozen_status=$?
    kill -s CONT "$frozen_pid" && return $frozen_status
}

drain_often() {
    for reason in a b c d e f g; do drain 1 $reason || return; done
}

feeders() {
    for mirror in "$@"; do ask "$mirror" /v1/status 'select(.leases | index("feed")) | .mirror'; done | grep .
}

test_expect_success 'each of three mirrors shows a change at once, and one holds the lease' '
    start_mirrors 3 && set_setting stated keep_changes 5 &&
    for mirror in 1 2 3; do kill_daemon stated-$mirror TERM || return; done && resume_stack &&
    at 1 /v1/node/import -f --data-binary "name
n1" && drain 2 first &&
    for mirror in 1 2 3; do wait_until shows $mirror "first false" || return; done &&
    wait_until feeders 1 2 3 >holder && output_is 1 grep -c . holder
'
test_expect_success 'a mirror is chosen by name' '
    test_expect_code 2 cms-stated --check 2>err && grep "choose one with --mirror" err &&
    test_expect_code 2 cms-stated --check --mirror 4 2>err && grep "no mirror is named .4." err &&
    cms-stated --check --mirror 3
'
test_expect_success 'a mirror that fell behind the pruned log loads the tables' '
    wait_until count_is 1 --type node.state && behind=$(($(cat holder) == 3 ? 2 : 3)) &&
    frozen stated-$behind drain_often && wait_until shows $behind "g false" &&
    output_is 2 ask $behind /v1/status .loads
'
test_expect_success 'reads go on, marked stale, while the database hangs' '
    frozen mariadbd shows 1 "g true" && wait_until shows 1 "g false"
'
test_expect_success 'with the database away, changes and a mirror that never loaded say why' '
    kill_daemon stated-3 && kill_daemon mariadbd && shows 2 "g true" &&
    at 2 /v1/nodes | head -n 1 | grep "^{.warning.*out of date" &&
    output_is "true false" ask 2 /v1/status ".stale, .ok" &&
    at 2 /v1/node/note -i -d "{\"nodes\":\"n1\",\"note\":\"x\"}" >out && grep " 503 " out && grep database out &&
    at 2 "/v1/nodes?min_change=999" -i | grep " 503 " &&
    in_background cms-stated --mirror 3 2>third.log && third=$! &&
    wait_until at 3 /v1/status && at 3 /v1/nodes -i >out && grep " 503 " out && grep "not loaded" out &&
    kill $third && wait $third && resume_stack && wait_until shows 3 "g false"
'
test_expect_success 'seeded kills lose nothing, double nothing and show nobody an older state' '
    survive_faults 1 3
'
test_done
