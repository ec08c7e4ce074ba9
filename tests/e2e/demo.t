#!/bin/sh
test_description='cms demo simulates a cluster, and keeps it away from real data'
. "$(dirname "$0")/lib.sh"

REAL=$HOME/.local/state/cms
STACK=$REAL-demo

has_more_than() {
    test "$(cms search --count --source syslog)" -gt "$1"
}

has_no_repeats() {
    cms search --json --source scheduler | jq -r '.time + .message' | sort | uniq -d >repeats &&
        test_must_be_empty repeats
}

test_expect_success 'it refuses a folder with other settings, and makes nothing there' '
    mkdir -p "$REAL" && echo "client = { managers = [ \"unix:absent\" ]; };" >"$REAL/cms.conf" &&
    test_expect_code 2 cms demo --dir "$REAL" 2>err && grep "not mixed with real" err && output_is cms.conf ls "$REAL"
'

test_expect_success 'without --dir it goes beside a real default stack, and says that it is simulated' '
    set_clock "2031-03-01 00:10 UTC" && CMS_CONFIG=$REAL/cms.conf cms demo --nodes 64 --seed 7 >out &&
    output_is cms.conf ls "$REAL" && grep "SIMULATED cluster of 64 nodes" out
'

test_expect_success 'its commands and its link work as printed' '
    sed -n "/^Try:/,/^\$/s/^  //p" out >commands && output_is 5 grep -c . commands && sh -e commands >answers &&
    grep "^drain .*trigger:gpu-lost" answers && grep "^First failure on .*kernel.oom" answers &&
    grep "x nid.*LustreError" answers && grep "^nid.* up .*No space left" answers && grep "gpu-lost .* fired" answers &&
    link=$(sed -n "s/^Web page: //p" out) &&
    curl -fsS -H "Authorization: Bearer ${link#*#token=}" "${link%#*}v1/nodes" >nodes &&
    output_is "64 true" sh -c "jq -r .attrs.simulated nodes | uniq -c | xargs"
'

test_expect_success 'it has a reservation, readings, trace summaries, and news just after midnight' '
    export CMS_CONFIG="$STACK/cms.conf" && cms reservations | grep "^course .*ACTIVE" &&
    wait_until cms nodes --state suspect && cms node show nid00038 | grep "Fan1 .*anomaly" &&
    cms search --job 4127 --field slow_cpu=true --count &&
    TZ=UTC cms search --since today --by pattern --new | grep "Rewound credential"
'

test_expect_success 'it goes on in the background, with new jobs' '
    before=$(cms search --count --source syslog) && set_clock "2031-03-01 00:40 UTC" &&
    wait_until has_more_than "$before" && wait_until cms search --type job.start --since 2031-03-01T00:30:00Z
'

test_expect_success 'a second run starts nothing, and another size is refused' '
    first=$(daemon_pid simulator) && cms demo | grep "^Web page" && output_is "$first" daemon_pid simulator &&
    test_expect_code 2 cms demo --nodes 100 2>err && grep "64 nodes" err &&
    (cd "$STACK" && test_expect_code 2 cms demo --simulate) && ! is_gone "$first"
'

test_expect_success 'down stops it; weeks later it goes on, with nothing doubled and no job left hanging' '
    cms down && is_gone "$first" && set_clock "2031-03-20 12:00 UTC" && cms demo && has_no_repeats &&
    count_is 1 -t cms-demo && cms jobs --state RUNNING --since 1m &&
    test_expect_code 1 cms jobs --state RUNNING --until 2031-03-20T09:00:00Z &&
    count_is 0 --source syslog --since 2031-03-02 --until 2031-03-18
'

test_expect_success 'a line from cms log is no real data, but one by syslog stops it for good' '
    cms up >out && grep SIMULATED out && port=$(awk "/^  syslog/ { print \$NF }" out) && cms log trying &&
    kill_daemon simulator TERM && cms demo &&
    bash -c "echo \"<13>1 - nid00001 real - - - hello\" >/dev/tcp/127.0.0.1/$port" &&
    wait_until is_gone "$(daemon_pid simulator)" && count_is 1 -t cms-demo "real data, of nid00001" &&
    before=$(cms search --count --source syslog) && set_clock "2031-03-20 13:00 UTC" &&
    test_expect_code 2 cms demo 2>err && grep "real data" err && count_is "$before" --source syslog
'

test_expect_success 'so do an imported file and another node, and the first is named' '
    echo "Mar 20 12:00:00 login9 sshd: hello" | cms import - && test_expect_code 2 cms demo 2>err && grep login9 err &&
    printf "name\ngpu7\n" | cms node import - && test_expect_code 2 cms demo 2>err && grep gpu7 err
'

test_expect_success 'mistakes are named' '
    test_expect_code 2 cms demo --dir x --nodes 63 2>err && grep 64 err && ! test -e x &&
    echo "nodes = 0;" >"$STACK/simulation" && test_expect_code 2 cms demo 2>err && grep "no valid .nodes" err
'

test_done
