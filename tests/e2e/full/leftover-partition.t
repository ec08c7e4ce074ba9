#!/bin/sh
test_description='the file that MariaDB may leave when it dies amid a change of partitions is named, with the remedy'
. "$(dirname "$0")/../lib.sh"

# leave PARTITION
leave() {
    leftover="$STACK/db/data/cms/block#P#$1#TMP#.ibd" && head -c 65536 /dev/zero >"$leftover"
}

test_expect_success 'cms compact names it, and works once it is removed' '
    set_clock "2031-03-04 12:00 UTC" && start_stack && cms log -t kept one && count_is 1 -t kept && leave p20310304 &&
    test_expect_code 2 cms compact 2>err && grep "remove .*block#P#.*#TMP#.ibd" err &&
    rm "$leftover" && cms compact && count_is 1 -t kept
'

test_expect_success 'so does the status when it keeps new days from getting partitions' '
    leave later && set_clock "2031-03-05 12:00 UTC" &&
    wait_until status_is "any(.problems[]; test(\"remove .*#TMP#.ibd\"))" true &&
    rm "$leftover" && wait_until status_is .store.days_ahead 7 && wait_until status_is .ok true
'

test_done
