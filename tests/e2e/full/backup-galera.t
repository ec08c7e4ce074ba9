#!/bin/sh
test_description='the commands of doc/backup.md work on a Galera cluster'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/backup-lib.sh"

run_on galera backup

# The pipe is left unread for a while, so the dump stays inside the table.
test_expect_success 'a new partition aborts a dump on another node than the manager has, and the dump says so' '
    set_clock "2031-03-01 12:00 UTC" && start_stack_on_galera && wait_until status_is .store.days_ahead 7 &&
    seq 100 | while read -r _; do head -c 40000 /dev/urandom | base64 -w 0 && echo; done | cms log -t noise &&
    count_is 100 -t noise && mkfifo pipe && in_background as_administrator "dump cms >pipe" 2>err && dump=$! &&
    exec 9<pipe && grep -q "INSERT INTO .block." <&9 && set_clock "2031-03-02 12:00 UTC" &&
    wait_until galera_sql 1 "SELECT 1 FROM cms.block PARTITION (p20310309) LIMIT 0" && cat <&9 >dump.sql &&
    ! wait "$dump" && grep "Deadlock found" err && ! grep "Dump completed" dump.sql
'

test_done
