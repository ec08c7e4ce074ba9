#!/bin/sh
test_description='searches agree with the view log and with a plain scan, before and after merging'
. "$(dirname "$0")/lib.sh"
export TZ=UTC

random_searches() {
    python3 "$SOURCE_DIR/tests/e2e/random_searches.py" workload.log "$@"
}

# Three files that span the same hours give blocks that all overlap in time.
# They arrive at noon, since blocks of two days of arrival are never merged.
test_expect_success 'import the workload as many small, overlapping blocks' '
    python3 "$SOURCE_DIR/tests/bench/workload.py" --count 40000 --nodes 600 --start 2026-01-05 \
        --seconds 86400 >workload.log &&
    split -n r/3 workload.log part- && set_clock 12:00 && start_stack &&
    set_setting store window_records 700 && set_setting store merge false && reload_manager &&
    cms import part-* && count_is 40000 && test "$(cms sql "SELECT COUNT(*) FROM block")" -ge 58
'

test_expect_success 'random searches agree' 'random_searches 1 12'

test_expect_success 'searches during a background merge see each record once' '
    cms export >before && set_setting store merge true && reload_manager &&
    is_merged() { count_is 40000 -e . || exit; test "$(cms sql "SELECT COUNT(*) FROM block")" -le 20; } &&
    (wait_until is_merged)
'

test_expect_success 'compact leaves two blocks and the same records' '
    cms compact && output_is 2 cms sql "SELECT COUNT(*) FROM block" && cms export >after && test_cmp before after
'

test_expect_success 'random searches still agree' 'random_searches 2 12'

test_expect_success 'a condition on received_day reads one partition' '
    cms sql "EXPLAIN /*M! PARTITIONS */ /*!80000 FORMAT = TRADITIONAL */
        SELECT message FROM log WHERE received_day = UTC_DATE()" | cut -f4 | head -n 1 >used &&
    grep -x "p[0-9]*" used
'

test_expect_success 'equal stamps keep their arrival order through merges' '
    seq 2000 | awk "{ print \"2026-02-01T00:00:00Z h\" \$1 % 3 \" p\" \$1 % 7 \": tie \" \$1 }" >ties.log &&
    sed "s/.*: //" ties.log >want && cms import ties.log &&
    cms search --raw "tie " >got && test_cmp want got &&
    cms compact && cms search --raw "tie " >got && test_cmp want got &&
    output_is "tie 2000" cms search --raw -n 1 "tie "
'

test_expect_success 'repeats fold, and counts add them up' '
    yes "2026-02-02T00:00:00Z h1 flood: again" | head -n 500 | cms import - &&
    count_is 500 -t flood && test "$(cms search --json -t flood | wc -l)" -le 2 &&
    output_is 500 cms sql "SELECT SUM(count) FROM log WHERE program = \"flood\"" &&
    output_is 500 sh -c "cms search --json --by host -t flood | jq .count"
'

test_expect_success 'days are those of the asking zone, however long' '
    printf "%s dst: x\n" "2026-03-28T23:30:00Z a" "2026-03-29T21:59:00Z a" "2026-03-29T22:00:00Z a" | cms import - &&
    TZ=Europe/Paris cms search --json --by day -t dst | jq -r "\"\(.day) \(.count)\"" >got &&
    printf "%s\n" "2026-03-29T00:00:00+01:00 2" "2026-03-30T00:00:00+02:00 1" >want && test_cmp want got
'

test_expect_success 'a search that nobody reads stops when its client does' '
    mkfifo stalled && exec 9<>stalled && in_background sh -c "exec cms export >stalled" && reader=$! &&
    wait_until status_is .query.searches 1 && kill "$reader" && wait_until status_is .query.searches 0
'

test_expect_success 'a damaged block is named, and hides no other' '
    first=$(cms sql "SELECT MIN(id) FROM block") && lost=$(cms sql "SELECT total FROM block WHERE id = $first") &&
    all=$(cms search --count) &&
    cms sql "UPDATE block SET data = INSERT(data, head_bytes + 99, 4, \"oops\") WHERE id = $first" &&
    test_expect_code 2 cms search --raw >got 2>err && grep "block $first is damaged" err &&
    test "$(wc -l <got)" = $((all - lost))
'

test_expect_success 'a histogram leaves out the damaged block that a count does, and says so' '
    test_expect_code 2 cms search --count -e . >counted &&
    for since in "" "&since=2000-01-01"; do
        api "/v1/search?regex=.&histogram=20$since" >got && grep "error.*block $first is damaged" got &&
            output_is "$(cat counted)" jq ".count // empty" got || return
    done
'

test_done
