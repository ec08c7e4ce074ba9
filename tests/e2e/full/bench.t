#!/bin/sh
test_description='the benchmark runs, checks answers, keeps its caps and leaves nothing behind'
. "$(dirname "$0")/../lib.sh"

bench() {
    python3 "$SOURCE_DIR/tests/bench/bench.py" --build "$BUILD_DIR" --dir work --count 5000 "$@"
}

no_system_is_left() {
    test -z "$(find work -mindepth 1 -type d)" && ! pgrep -f -- "$PWD/work/"
}

test_expect_success 'every figure is taken, and cms and rsyslog agree with a plain scan' '
    bench --systems cms,rsyslog --measures ingest,disk,searches,relp,relay,quiet,log --growth --json figures >table &&
    output_is "cms grown rsyslog" jq -r ".hour | keys | join(\" \")" figures &&
    grep "Bytes on disk.*rsyslog" table && grep "quiet cluster" table && grep "^| RELP" table &&
    grep "Through a relay" table &&
    no_system_is_left
'

test_expect_success 'so is every figure of the mirrors' '
    bench --systems cms --measures state,post-mortem --nodes 500 >table &&
    output_is 7 grep -c -e "| met  *|" -e "| MISSED |" table && no_system_is_left
'

test_expect_success 'and of the rules, whose firings are those of SEC' '
    bench --systems cms --measures triggers --json figures >table && grep "200 rules.*SEC" table &&
    grep "until its action starts" table && jq -e ".[\"rules-fired\"].sec > 10" figures && no_system_is_left
'

test_expect_success 'and of the agents' '
    bench --systems cms --measures agents --agents 50 --agent-seconds 1 --json figures >table &&
    output_is 3 grep -c -e "| met  *|" -e "| MISSED |" table && jq -e ".[\"agents-head\"].cms > 0" figures &&
    no_system_is_left
'

test_expect_success SHARED_DATA 'and of a trace' '
    bench --systems cms --measures trace >table && grep "kernel trace.*babeltrace2" table
'

test_expect_success 'an answer that differs ends the run' '
    answers=$(echo work/workload-5000-1-*.json) && jq ".count.total += 1" "$answers" >wrong &&
    mv wrong "$answers" && test_expect_code 1 bench --systems cms --measures count 2>err &&
    grep "cms answers the search .count. wrongly" err && no_system_is_left
'

test_expect_success 'a process over its memory cap is killed' '
    test_expect_code 1 bench --systems cms --measures quiet --max-memory 40 --max-seconds 20 2>err &&
    grep "killing mariadbd, which passed its memory cap" err && no_system_is_left
'

test_done
