#!/bin/sh
test_description='past a limit, the refusal is quick and names it'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/access-lib.sh"

# AddressSanitizer maps terabytes that it never touches, so under it the cap is on resident memory.
if grep -qa '__asan_init' "$BUILD_DIR/bin/cms"; then test_set_prereq ASAN; fi

# within_megabytes N COMMAND...: the cap also holds for the daemons that it starts.
within_megabytes() {
    megabytes=$1 && shift
    if test_have_prereq ASAN; then
        ASAN_OPTIONS=$ASAN_OPTIONS:hard_rss_limit_mb=$megabytes "$@"
    else
        prlimit --data="${megabytes}000000" "$@"
    fi
}

capped() {
    within_megabytes 300 timeout 20 "$@"
}

# crowd PORT COUNT
crowd() {
    rm -f crowd.out && in_background python3 "$SOURCE_DIR/tests/e2e/crowd.py" "$@" </dev/null >crowd.out &&
        CROWD=$! && wait_until grep -q ready crowd.out
}

has_problem() {
    status_is "any(.problems[]; test(\"$1\"))" true
}

test_expect_success 'start a stack' '
    start_stack && printf "name\\nn1\\n" | cms node import - &&
    kill_daemon logmgrd TERM && within_megabytes 2000 cms up --dir "$STACK"
'

test_expect_success 'a huge node set is never expanded' '
    for command in "search -w" "tail -w" "nodes -w" "jobs -w" "node show" "node set --state down --reason x"; do
        fails_with "1,\\?000,\\?000" capped cms $command "n[1-999999999]" || return
    done
'

test_expect_success 'a regular expression that backtracks without end is given up' '
    seq -f "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa! %g" 1000 | cms log &&
    fails_with "too much work" capped cms search -e "^(a+)+\\1\$"
'

test_expect_success 'a search ends at its time limit' '
    seq -f "line %g of many $(printf "%0600d" 0)" 20000 | cms log --timeout 2m &&
    cms search --count >/dev/null &&
    set_setting search time_limit "\"1ms\"" && reload_manager &&
    fails_with "took over 1ms (logmgr.search.time_limit)" capped cms search --by pattern
'

test_expect_success 'the wait for a slow reader does not count' '
    set_setting search time_limit "\"3s\"" && reload_manager &&
    output_is 20000 sh -c "cms search --raw many | { sleep 3.5 && wc -l; }"
'

test_expect_success 'short of descriptors, strangers on HTTP make way' '
    prlimit -p "$(daemon_pid logmgrd)" --nofile=400: && crowd $HTTP_PORT 600 &&
    wait_until has_problem "cannot accept an HTTP connection" && cms log local &&
    curl -fsS -m 20 -H "Authorization: Bearer $(cat stack/token)" "http://127.0.0.1:$HTTP_PORT/v1/status" >status &&
    jq -e ".http.refused > 0" status && kill $CROWD && wait_until status_is .ok true
'

test_expect_success 'RELP sessions leave descriptors to the journal and the administrator' '
    crowd $RELP_PORT 600 && wait_until status_is "any(.inputs[]; .refused > 0)" true &&
    cms log "still here" && count_is 1 "still here" && echo "<14>by relp" | timeout 20 relp-send 127.0.0.1 $RELP_PORT &&
    kill $CROWD && wait_until status_is .ok true && grep "new connections are refused" stack/log/logmgrd.log
'

test_done
