#!/bin/sh
test_description='the latest readings on every mirror, and anomalies reported once'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/mirrors-lib.sh"

# summaries SPEED: a summary from each node, with that speed on n3. The storage node has other fans.
summaries() {
    for node in n1 n2 n3 n4 n5 n6 n7 store1; do
        case $node in n3) speed=$1 ;; store1) speed=12000 ;; *) speed=5000 ;; esac
        printf '{"host":"%s","source":"monitor","program":"ipmi","type":"monitor.readings","message":"m",
            "fields":{"ipmi:Fan1":"%s","ipmi:Fan1@unit":"RPM"}}' $node "$speed" | tr -d '\n' && echo
    done | api /v1/log --fail --data-binary @- >/dev/null
}

# fan_is MIRROR TEXT
fan_is() {
    output_is "$2" ask "$1" '/v1/nodes?nodes=n3&readings=1' '.readings[] | .value, .anomaly.against // "usual"'
}

lease_holder() {
    for mirror in 1 2; do
        ask $mirror /v1/status '.leases[]' | grep -qw events && echo $mirror && return
    done
}

test_expect_success 'both mirrors list the latest readings' '
    start_mirrors 2 &&
    { echo name,type && seq -f n%g,compute 7 && echo store1,storage; } >nodes.csv && cms node import nodes.csv &&
    summaries 5000 && summaries 5100 &&
    wait_until fan_is 1 "5100 usual" && wait_until fan_is 2 "5100 usual" &&
    cms node show n3 | grep "readings  *ipmi:Fan1  *5100 RPM  *2" &&
    cms node show --json n3 | jq -r ".readings[0] | .name + \" \" + .unit" | grep -x "ipmi:Fan1 RPM"
'

test_expect_success 'a slow fan is an event, and is marked' '
    summaries 2000 && summaries 2000 &&
    wait_until count_is 1 --type monitor.anomaly &&
    cms search --type monitor.anomaly --json | jq -e ".host == \"n3\" and .trusted and .source == \"monitor\" and
        .fields.reading == \"ipmi:Fan1\" and .fields.against == \"peers\" and .fields.usual == \"5000\" and
        .message == \"ipmi:Fan1 is 2000 RPM, far below the 5000 RPM of its 6 peers\"" &&
    wait_until fan_is 1 "2000 peers" && wait_until fan_is 2 "2000 peers" &&
    cms node show n3 | grep "2000 RPM .* anomaly: its peers have 5000 RPM"
'

test_expect_success 'neither a takeover nor a restart repeats it, and its end is reported' '
    holder=$(lease_holder) && kill_daemon stated-$holder TERM &&
    wait_until output_is $((3 - holder)) lease_holder &&
    summaries 2010 && wait_until fan_is $((3 - holder)) "2010 peers" &&
    kill_daemon stated-$((3 - holder)) TERM && resume_stack &&
    wait_until fan_is 1 "2010 peers" && wait_until fan_is 2 "2010 peers" &&
    summaries 5000 && summaries 5000 &&
    wait_until count_is 1 --type monitor.normal -w n3 && count_is 1 --type monitor.anomaly &&
    wait_until fan_is 1 "5000 usual" && wait_until fan_is 2 "5000 usual"
'

test_done
