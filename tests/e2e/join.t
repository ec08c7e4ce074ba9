#!/bin/sh
test_description='every line knows its node: names, places, states and jobs in searches, tails and SQL'
. "$(dirname "$0")/lib.sh"
export TZ=UTC

cat >nodes.csv <<'FILE'
name,cname,nid,aliases
nid00001,c0-0c0s0n1,1,gpu1
nid00002,c0-0c0s0n2,2,gpu2
nid00003,c0-0c1s0n0,3,
nid00004,c1-0c0s0n0,4,
FILE
cat >messages.log <<'FILE'
<30>1 2026-03-01T09:59:59Z nid00001 a - - - before
<30>1 2026-03-01T10:01:00Z GPU1.hpc.example a - - - by alias
<30>1 2026-03-01T10:02:00Z src@c0-0c0s0n1/relay a - - - by cname
<28>1 2026-03-01T10:03:00Z nid1 lnet - - - link 17 is slow
<28>1 2026-03-01T10:03:01Z nid000002 lnet - - - link 23 is slow
<3>1 2026-03-01T10:04:00Z nid00003 kernel - - - Out of memory: Killed process 77 (other) total-vm:1kB
<3>1 2026-03-01T10:05:00Z nid00002 kernel - - - Out of memory: Killed process 88 (ocean) total-vm:1kB
<30>1 2026-03-01T10:10:59Z nid00002 a - - - just after
<30>1 2026-03-01T10:11:01Z nid00002 a - - - too late
<30>1 2026-03-01T10:05:00Z stranger a - - - not in the inventory
<30>1 2026-03-02T08:01:00Z nid00004 a - - - second run
FILE
cat >sacct.txt <<'FILE'
JobID|JobIDRaw|User|Start|End|State|ExitCode|NodeList
7|7|ann|2026-03-01T10:00:00|2026-03-01T10:10:00|FAILED|1:0|gpu[1-2]
7.0|7.0||2026-03-01T10:01:30|2026-03-01T10:01:40|FAILED|1:0|gpu1
8_3|9|bob|2026-03-01T10:00:00|2026-03-01T10:10:00|COMPLETED|0:0|nid00003
5|5|ann|2026-02-01T08:00:00|2026-02-01T09:00:00|COMPLETED|0:0|nid00001
5|5|cat|2026-03-02T08:00:00|2026-03-02T09:00:00|COMPLETED|0:0|nid00004
FILE

lines() {
    cms search --raw --source syslog "$@" | paste -sd '|' -
}

groups() {
    cms search --json --source syslog --by "$1" | jq -r "\"\(.$1)=\(.count)\"" | paste -sd ' ' -
}

test_expect_success 'an inventory that comes late does not split a history' '
    start_stack && cms import messages.log && count_is 1 -w nid00001 &&
    cms node import nodes.csv && count_is 4 --source syslog -w nid00001 && count_is 4 --source syslog -w GPU1 &&
    output_is "nid00001 c0-0c0s0n1" sh -c "cms search --json \"by alias\" | jq -r \".host + \\\" \\\" + .cname\"" &&
    output_is "nid[00001-00004],stranger" cms search --nodeset --source syslog
'

test_expect_success 'a cabinet, chassis or slot stands for its nodes' '
    output_is "nid[00001-00003]" cms search --nodeset -w c0-0 && output_is nid00003 cms search --nodeset -w c0-0c1 &&
    output_is "nid00002,stranger" cms search --nodeset -w "c0-0c0s0!gpu1,stranger" &&
    output_is "c0-0=9 null=1 c1-0=1" groups cabinet && output_is "c0-0c0=8 null=1 c0-0c1=1 c1-0c0=1" groups chassis
'

test_expect_success 'context follows a node through its spellings' '
    output_is "by alias|by cname|link 17 is slow" lines -C 1 "by cname"
'

test_expect_success 'the view has the same names' '
    cms search --json --source syslog | jq -r "[.host, .cname // \"NULL\", .message] | @tsv" | sort >want &&
    cms sql "SELECT host, cname, message FROM log WHERE source = \"syslog\"" | sort >got && test_cmp want got
'

test_expect_success '--job takes its nodes from its start until a minute after its end' '
    cms import sacct.txt &&
    output_is "by alias|by cname|link 17 is slow|link 23 is slow|just after" lines --job 7 --not memory &&
    output_is "by cname" lines --job 7.0 && output_is nid00003 cms search --nodeset --source syslog --job 8_3 &&
    output_is "second run" lines --job 5 && count_is 1 --job 5 --source scheduler &&
    count_is 0 --job 404 2>err && grep "no job 404 is known" err
'

test_expect_success "a job's own records count wherever they are logged" '
    cms log -w elsewhere --job 7 "from the epilog" && count_is 1 --job 7 epilog && count_is 0 --job 9 epilog
'

test_expect_success 'lines group by the job and user that had their node' '
    output_is "7=6 null=3 5=1 9=1" groups job && output_is "ann=6 null=3 bob=1 cat=1" groups user
'

test_expect_success 'the post-mortem folds warnings, marks the first failure and leaves the neighbour out' '
    cms job 7 --json >story && ! grep other story &&
    output_is "FAILED ann nid00002" jq -r "[.state, .user, .first_failure.host] | join(\" \")" story &&
    output_is "2 nid[00001-00002] link <*> is slow" \
        jq -r ".events[] | select(.kind == \"warning\") | \"\(.count) \(.nodes) \(.pattern)\"" story &&
    cms job 7 >text && grep "Killed process 88 (ocean) total-vm:1kB" text && test_expect_code 1 cms job 404
'

test_expect_success "the post-mortem has a node's faults, but not its routine readings" '
    for type in readings check; do
        echo "{\"time\":\"2026-03-01T10:06:00Z\",\"host\":\"gpu1\",\"source\":\"hardware\",\"type\":\"monitor.$type\",\"message\":\"m\"}"
    done | cms import - && count_is 2 --job 7 --source hardware &&
    cms job 7 --json >story && output_is monitor.check jq -r ".events[].type | strings | select(test(\"^monitor\"))" story
'

test_expect_success 'a recycled id is the new job from its submission, and a run may lack an end' '
    printf "%s\n" "JobID|User|Submit|Start|End|State|NodeList" \
        "7|dan|2026-04-01T08:00:00|2026-04-01T09:00:00|Unknown|RUNNING|other1" | cms import - &&
    echo "{\"time\":\"2026-04-01T08:30:00Z\",\"job\":\"7\",\"message\":\"queued\"}" | api /v1/log -f --data-binary @- &&
    cms search --json --by user queued | jq -e ".user == \"dan\"" &&
    cms job 7 --json | jq -e .end_unknown && cms job 7 | grep "RUNNING when last heard of"
'

test_expect_success '--node-state selects the nodes now in that state' '
    cms node set gpu2 --state drain --reason test && output_is nid00002 cms search --nodeset --node-state drain &&
    count_is 0 --node-state drain -w gpu1 && count_is 0 --node-state down &&
    test_expect_code 2 cms search --node-state dwon 2>err && grep dwon err
'

test_expect_success 'a running tail learns of new states' '
    in_background sh -c "exec cms tail -n 0 --cursor place --json --node-state down -t probe >followed" &&
    wait_until test -s place && cms log -w gpu1 -t probe early && cms node set nid00004 --state down &&
    is_followed() { cms log -w c1-0c0s0n0 -t probe late && test -s followed; } && wait_until is_followed &&
    output_is "nid00004 late" sh -c "jq -r \".host + \\\" \\\" + .message\" followed | sort -u"
'

test_expect_success 'silent nodes come with their last lines, and an import is no sign of life' '
    cms nodes --silent 10m --json | jq -r "\"\(.name) \(.state) \(.last.time)\"" >got &&
    printf "%s\n" "nid00002 drain 2026-03-01T10:11:01.000000Z" "nid00003 unknown 2026-03-01T10:04:00.000000Z" >want &&
    test_cmp want got
'

test_expect_success 'a slow clock is not silence' '
    bash -c "echo \"<30>1 2026-03-01T00:00:00Z gpu2 a - - - alive\" >/dev/tcp/127.0.0.1/$SYSLOG_PORT" &&
    wait_until output_is nid00003 cms nodes --silent 10m --nodeset
'

test_expect_success 'a damaged block hides neither a silent node nor a job' '
    cms sql "UPDATE block SET data = INSERT(data, head_bytes + 9, 4, \"oops\")" &&
    test_expect_code 2 cms nodes --silent 10m --json >got 2>err && grep "partial: .*damaged" err && grep nid00003 got &&
    test_expect_code 2 cms job 5 >got 2>err && grep "partial: .*damaged" err && grep "^Job 5" got
'

test_expect_success 'numbered chassis and slots of different racks stay apart' '
    printf "name,rack,chassis,slot\nw1,RA,1,1\nw2,RB,1,1\nw3,RB,enc7,1\nw4,RB,,1\n" | cms node import - &&
    for node in w1 w2 w3 w4; do cms log -w $node racked || return; done &&
    places() { cms search racked --json --by $1 | jq -rs "map(.$1 // empty) | sort | join(\" \")"; } &&
    output_is "RA/1 RB/1 enc7" places chassis && output_is "RA/1/1 RB/1 RB/1/1 enc7/1" places slot
'

test_done
