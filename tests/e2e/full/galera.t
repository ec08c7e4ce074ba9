#!/bin/sh
test_description='the daemons fail over between the nodes of a Galera cluster, and lose or double nothing'
. "$(dirname "$0")/../lib.sh"
need_database galera

# Logs the numbers from 1 on, in batches, until the file stop exists. The file last has the last one.
feed() {
    sent=0
    until test -e stop; do
        seq $((sent + 1)) $((sent + 50)) | cms log -t fed && sent=$((sent + 50)) && echo $sent >last && sleep 0.1 || return
    done
}

# works WORD: a record and a change of state go in, and come out again.
works() {
    cms log -t step "$1" && wait_until 60 count_is 1 -t step "$1" &&
        wait_until 60 cms node set n1 --state drain --reason "$1" && wait_until has_reason "$1"
}

has_reason() {
    cms nodes -w n1 --json | jq -e --arg reason "$1" '.reason == $reason and (.stale | not)'
}

manager_uses() {
    wait_until status_is .store.host "127.0.0.1 port $(galera_port "$1")"
}

long_select_id() {
    galera_sql 1 "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'" | grep .
}

# A node that wakes calls itself synced until it learns that it was left out.
is_whole() {
    for member in 1 2 3; do
        galera_sql $member "SHOW STATUS LIKE 'wsrep_cluster_size'" | grep -q '3$' && galera_is $member Synced || return
    done
}

# isolate NODE 1|0
isolate() {
    galera_sql "$1" "SET GLOBAL wsrep_provider_options = 'gmcast.isolate=$2'"
}

test_expect_success 'the first host is used' '
    set_clock "2031-03-01 12:00 UTC" && start_stack_on_galera &&
    printf "name\nn1\n" | cms node import - && works first && manager_uses 1
'

test_expect_success 'a long query puts DDL off rather than being aborted, and then every node follows' '
    in_background galera_sql 1 "SELECT SLEEP(600) FROM cms.log LIMIT 1" 2>select.err && wait_until long_select_id &&
    set_setting store retention_age \"1d\" && reload_manager && set_clock "2031-03-04 12:00 UTC" &&
    wait_until status_is .store.days_ahead 4 && works later && count_is 1 -t step first &&
    galera_sql 1 "KILL QUERY $(long_select_id)" && wait_until status_is .store.days_ahead 7 &&
    output_is later galera_sql 3 "SET wsrep_sync_wait = 1; SELECT message FROM cms.log WHERE program = \"step\"" &&
    in_background feed && feeder=$!
'

test_expect_success 'a node that is killed is left, also by cms sql' '
    galera_kill 1 && works killed && manager_uses 2 && output_is killed cms sql "SELECT reason FROM nodes"
'

test_expect_success 'one that is not synced is passed over' '
    galera_resume 1 && wait_until galera_is 2 Synced && wait_until galera_is 3 Synced &&
    galera_sql 1 "SET GLOBAL wsrep_desync = ON" && restart_manager && manager_uses 2 &&
    galera_sql 1 "SET GLOBAL wsrep_desync = OFF"
'

test_expect_success 'one that is cut off from the majority is left' '
    isolate 2 1 && works cut-off && manager_uses 3 && isolate 2 0 && wait_until 60 galera_is 2 Synced
'

test_expect_success 'one that hangs is left, and what it commits on waking is not doubled' '
    wait_until galera_is 1 Synced && wait_until galera_is 3 Synced &&
    kill -s STOP "$(galera_pid 3)" && works hung && manager_uses 1 &&
    kill -s CONT "$(galera_pid 3)" && wait_until 60 is_whole
'

test_expect_success 'every node holds each record once' '
    touch stop && wait "$feeder" && cms compact && seq "$(cat last)" >expected && cms search -t fed --raw >found && test_cmp expected found &&
    for node in 1 2 3; do
        output_is "$(cat last)" galera_sql $node \
            "SET wsrep_sync_wait = 1; SELECT SUM(count) FROM cms.log WHERE program = \"fed\"" || return
    done
'

test_expect_success 'cms compact goes on at another node' '
    used=$(status_value .store.host) && for left in 1 2 3; do test "$used" != "127.0.0.1 port $(galera_port $left)" || break; done &&
    isolate $left 1 && cms compact && isolate $left 0 && wait_until 60 is_whole
'

test_expect_success 'without a majority the cause is named, and records wait' '
    isolate 2 1 && isolate 3 1 && wait_until galera_is 1 Initialized && cms log -t step waited &&
    test_expect_code 2 cms search waited 2>err && grep "cut off from the majority" err &&
    isolate 2 0 && isolate 3 0 && wait_until 90 count_is 1 -t step waited
'

test_done
