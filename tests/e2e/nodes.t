#!/bin/sh
test_description='a mirror keeps the inventory, the opinions and the history of nodes, and tells the log'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/mirrors-lib.sh"

# get QUERY JQ_FILTER EXPECTED
get() {
    output_is "$3" ask 1 "/v1/nodes?$1" "$2" -g
}

# history QUERY JQ_FILTER EXPECTED
history() {
    output_is "$3" ask 1 "/v1/node/history?$1" "$2" -g
}

# post ROUTE JQ_OBJECT JQ_FILTER EXPECTED; strings in the object stand between < and >.
post() {
    output_is "$4" ask 1 "/v1/node/$1" "$3" -d "$(printf %s "$2" | tr '<>' '""' | jq -nc -f /dev/stdin)"
}

# refused ROUTE JQ_OBJECT PATTERN
refused() {
    post "$1" "$2" ".error | test(\"$3\")" true
}

# import EXPECTED LINE...: what is expected is "ADDED CHANGED", or the error.
import() {
    import_expected=$1 && shift && printf '%s\n' "$@" >file &&
        output_is "$import_expected" ask 1 /v1/node/import '.error // (.added, .changed)' --data-binary @file
}

last_change() {
    ask 1 /v1/status .change
}

import_four() {
    import "$1" name,cname,nid,type,room n10,c0-0c0s1n0,10,compute,r1 n2,c0-0c0s0n2,2,compute,r1 \
        n1,c0-0c0s0n1,1,compute,r1 login.example.org,,,service,r2
}

test_expect_success 'an import adds nodes; repeating it changes nothing' '
    start_stack && import_four "4 0" && import_four "0 0" && output_is 1 last_change &&
    get "" .name "login.example.org n1 n2 n10" &&
    get nodes=NID00010 ".name, .slot, .state, .attrs.room" "n10 c0-0c0s1 unknown r1" &&
    get nodes=c0-0c0s0\&nodeset=1 .nodes "n[1-2]" && get type=service .name login.example.org &&
    get nodes=login,n9 ".name // .warning" "not in the inventory: n9 login.example.org" &&
    at 1 /v1/nodes -i | grep "^Cms-Change: 1"
'
test_expect_success 'the worst opinion wins, and the answer says when it is that of another' '
    post set "{nodes: <n[1-2,10]>, state: <up>, source: <scheduler>}" .changed 3 &&
    post set "{nodes: <n2>, state: <down>, reason: <ECC>, source: <trigger:mem>, evidence: <line>}" .changed 1 &&
    before_drain=$(date +%s.%6N) &&
    post set "{nodes: <n[1-2]>, state: <drain>, reason: <bad DIMM>}" \
        ".changed, (.overridden[] | .nodes, .state, .source, .reason)" "2 n2 down trigger:mem ECC" &&
    get nodes=n1 ".state, .reason, .source, .set_by, (.opinions | length)" "drain bad DIMM admin $(id -un) 2" &&
    get count=1 ".count, .up, .drain, .down, .unknown" "4 1 1 1 1" &&
    get count=1\&type=compute\&state=up\&state=down ".count, .drain" "2 0" &&
    get summary=1 ".state, .nodes" "down n2 drain n1 up n10 unknown login.example.org"
'
test_expect_success 'an equal opinion is no change; clearing one leaves the others' '
    change=$(last_change) &&
    post set "{nodes: <n[1-2]>, state: <drain>, reason: <bad DIMM>}" ".change, .changed" "$change 0" &&
    post set "{nodes: <n1>, state: <drain>}" .changed 0 && post clear "{nodes: <n10>}" .changed 0 &&
    post clear "{nodes: <n2>, source: <trigger:mem>}" .changed 1 && get nodes=n2 .reason "bad DIMM" &&
    post set "{nodes: <n2>, reason: <two DIMMs>}" .changed 1 && get nodes=n2 ".state, .reason" "drain two DIMMs" &&
    post clear "{nodes: <n2>}" .changed 1 && get nodes=n2 .state up
'
test_expect_success 'a bad request changes nothing and names the cause' '
    change=$(last_change) &&
    refused set "{nodes: <n[1-3]>, state: <down>}" "n3.*cms node import" &&
    refused set "{nodes: <n1>, state: <dwon>}" dwon && refused set "{nodes: <n1>}" "nothing to set" &&
    refused set "{nodes: <n1>, state: <up>, source: <me>}" "unknown source" &&
    refused set "{nodes: <n[1,10]>, reason: <x>}" "n10.*set a state" &&
    refused note "{nodes: <n1>, note: (<x> * 9000)}" "longer than" && refused clear "{node: <n1>}" "unknown key" &&
    refused note "[]" "not a JSON object" && get state=ill .error\[:24\] "unknown node state '"'ill'"'" &&
    output_is "$change" last_change
'
test_expect_success 'attributes, notes and a retried request' '
    post set "{nodes: <n1>, attrs: {room: <>, bios: <2.1>}}" .changed 1 &&
    get nodes=n1 ".attrs | to_entries[] | .key, .value" "bios 2.1" &&
    post "note?request=r1" "{nodes: <n1>, note: <ticket 7>}" .changed 1 && change=$(last_change) &&
    post "note?request=r1" "{nodes: <n1>, note: <ticket 7>}" ".change, .changed" "$change 1" &&
    history nodes=n1\&limit=2 ".kind, .reason // .note" "inventory bios=2.1, room= note ticket 7"
'
test_expect_success 'the history, past states and SQL agree' '
    history nodes=n2 .state "unknown up down down drain drain up" &&
    history nodes=n2\&until=@$before_drain ".evidence // empty" line &&
    get at=@$before_drain .state "unknown up down up" && get at=2020-01-01\&count=1 .unknown 4 &&
    at 1 /v1/nodes | jq -c "del(.jobs)" >now && at 1 /v1/nodes?at=2099-01-01 | jq -c "del(.jobs)" >past &&
    test_cmp now past &&
    output_is "n1	drain	bad DIMM" cms sql "SELECT name, state, reason FROM nodes WHERE source = \"admin\"" &&
    output_is "n1	ticket 7" cms sql "SELECT name, note FROM node_history WHERE kind = \"note\""
'
test_expect_success 'a watch resumes after a change number, and then follows' '
    in_background curl -sSN --unix-socket "$STACK/run/stated-1.sock" "http://cms/v1/watch?nodes=n2&after=3" >seen &&
    post set "{nodes: <n[1-2]>, state: <maint>}" .changed 2 &&
    wait_until grep -x "{.change.:$(last_change)}" seen &&
    output_is "4 down 5 drain 6 drain 7 up 10 maint" sh -c "jq -r \"select(.name) | .change, .state\" seen | xargs"
'
test_expect_success 'the log gets each change once, also those made while the manager was away' '
    wait_until count_is 12 --source state &&
    kill_daemon logmgrd && post set "{nodes: <n10>, state: <down>, reason: <PSU>}" .changed 1 &&
    kill_daemon stated-1 && resume_stack && wait_until count_is 13 --source state && count_is 1 --type node.note &&
    cms search --json --type node.state -n 1 | jq -r ".host, .severity, .trusted, .fields.previous, .message" >out &&
    output_is "n10 err true up n10 is now down (was up), set by $(id -un): PSU" paste -sd " " out
'
test_expect_success 'an import finds nodes by any name, moves names, and is all or nothing' '
    import "0 2" name,cname n1,c0-0c0s1n0 n10,c0-0c0s0n1 &&
    get nodes=c0-0c0s1 ".name, .state, .type" "n1 maint compute" &&
    output_is n1 cms sql "SELECT name FROM node JOIN node_alias ON id = node_id WHERE alias = \"c0-0c0s1n0\"" &&
    import "0 1" name,cname gpu2,c0-0c0s0n2 && import "0 0" name,cname gpu2,c0-0c0s0n2 && get nodes=gpu2 .name n2 &&
    import "1 0" name login.other.org && get nodes=login .warning "not in the inventory: login" &&
    output_is 0 cms sql "SELECT COUNT(*) FROM node_alias WHERE alias = \"login\"" &&
    change=$(last_change) &&
    import "row 3: '"'c0-0c0s0n2'"' already stands for the node n2, so it cannot stand for n1 too" \
        name,cname fresh,c9-0c0s0n0 n1,c0-0c0s0n2 &&
    output_is "$change" last_change
'
test_expect_success 'the state in a file is an opinion, and only a bad one is news' '
    import "1 1" "NodeName=n1 State=IDLE+DRAIN" "NodeName=n20 State=IDLE" && get nodes=n1 .state maint &&
    import "1 0" "NodeName=n21 State=DOWN Reason=fan" && get nodes=n21 ".state, .source" "down scheduler" &&
    wait_until count_is 1 --source state -w n21 && count_is 0 --source state -w n20
'
test_expect_success 'a restart gives the same nodes' '
    at 1 /v1/nodes >before && kill_daemon stated-1 TERM && resume_stack &&
    wait_until output_is false ask 1 /v1/status .stale && at 1 /v1/nodes >after && test_cmp before after
'
test_done
