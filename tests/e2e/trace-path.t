#!/bin/sh
test_description='cms trace path follows a thread through wake-ups and across hosts'
. "$(dirname "$0")/lib.sh"

# holds FILE EXPRESSION: in Python, whose integers hold nanoseconds exactly, with the file's JSON as p.
holds() {
    python3 -c "import json, sys; p = json.load(open(sys.argv[1])); assert ($2), sys.argv[2]" "$1" "$2"
}

tiles() {
    holds "$1" '[s["start_ns"] for s in p["segments"]] + [p["end_ns"]]
        == [p["start_ns"]] + [s["end_ns"] for s in p["segments"]] and p["span_ns"] > 0
        and sum(s["duration_ns"] for s in p["segments"]) == p["span_ns"] == p["end_ns"] - p["start_ns"]
        and sum(r["total_ns"] for r in p["ranking"]) == p["span_ns"]'
}

# refuses STATUS TEXT ARGUMENT...
refuses() {
    status=$1 text=$2 && shift 2
    test_expect_code "$status" cms trace path "$@" >out 2>err && grep -F -e "$text" err && test_must_be_empty out
}

test_expect_success 'a request and its reply, with the server three seconds ahead' '
    python3 "$SOURCE_DIR/tests/e2e/path_traces.py" &&
    cat >expected <<-\EOF &&
	Critical path of client (10) on client: 50.000 ms from 2023-11-14 22:13:20.000000
	running 92.0%, network 8.0%
	Clock of server: -3000.000 ms (-3002.000 to -2998.000 would fit), from 2 matched TCP segments

	    MS  SHARE  TIMES  LONGEST  HOST    THREAD            KIND     DETAIL
	30.000  60.0%      1   30.000  server  ser"ver\x1b (20)  running
	16.000  32.0%      2   10.000  client  client (10)       running
	 2.000   4.0%      1    2.000  client  client (10)       network  from server
	and 2.000 ms (4.0%) in 1 more; -n 0 shows all
	EOF
    cms trace path client server --tid 10 -n 3 --perfetto events.json >actual &&
    test_cmp expected actual
'

test_expect_success 'the trace events are slices on named tracks, joined by arrows' '
    holds events.json "[(e[\"pid\"], e[\"tid\"], e[\"name\"], e[\"ts\"], e[\"dur\"]) for e in p[\"traceEvents\"]
        if e[\"ph\"] == \"X\"] == [(1, 10, \"running\", 0, 10000), (2, 20, \"network\", 10000, 2000),
        (2, 20, \"running\", 12000, 30000), (1, 10, \"network\", 42000, 2000), (1, 10, \"running\", 44000, 6000)]" &&
    output_is "s10 f20 s20 f10" jq -r "[.traceEvents[] | select(.id) | .ph + (.tid | tostring)] | join(\" \")" events.json &&
    output_is "server" jq -r ".traceEvents[] | select(.name == \"process_name\" and .pid == 2).args.name" events.json &&
    cms trace path client server --tid 10 --perfetto - >again.json &&
    test_cmp events.json again.json
'

segments() {
    cms trace path --json "$@" | jq -r '[.segments[] | "\(.duration_ns / 1e6) \(.detail // .kind)"] | join(", ")'
}

test_expect_success 'without the server, the wait is the network'"'"'s' '
    output_is "10 running, 34 sender not found, 6 running" segments client --tid 10
'

test_expect_success 'a folder of several hosts stands for their traces, however deep each lies' '
    mkdir -p "all hosts/a/session/ust" "all hosts/b" && cp -R client "all hosts/a/session/kernel" &&
    cp -R server "all hosts/b/kernel" && cp -R lossy "all hosts/a/session/ust/64-bit" &&
    cms trace path client server --tid 10 --json >apart.json &&
    for folder in "all hosts" "all hosts/"; do
        cms trace path "$folder" --tid 10 --json >together.json && test_cmp apart.json together.json &&
        test_expect_code 2 cms trace summarize "$folder" 2>err && grep "name one, such as all hosts/a$" err || return
    done
'

test_expect_success '--since and --until cut the path' '
    output_is "1 from client, 8 running" segments client server --tid 10 --since @1700000000.011 \
        --until "2023-11-14 22:13:20.020"
'

test_expect_success 'time in which the tracer lost events is unknown' '
    output_is "5 running, 25 lost events, 10 sender not found, 10 running" segments lossy --tid 10
'

test_expect_success 'so is a wait from before the oldest event that another CPU kept' '
    output_is "5 running, 25 before all CPUs were traced, 10 sender not found, 10 running" \
        segments snapshot --tid 10
'

test_expect_success 'mistakes are named' '
    mkdir empty &&
    refuses 2 "--tid" client &&
    refuses 2 "name a trace" --tid 10 &&
    refuses 2 "empty is not a kernel trace" client empty --tid 10 &&
    mkdir -p programs/ust && cp -R client programs/ust/64-bit &&
    sed -i "s/domain = .kernel./domain = \"ust\"/" programs/ust/64-bit/metadata &&
    refuses 2 "only user-space events" programs --tid 10 &&
    refuses 2 "only user-space events" programs/ust --tid 10 &&
    refuses 2 "are the same trace" client ./client --tid 10 &&
    refuses 2 "both client and lossy have a thread 10" client lossy --tid 10 &&
    refuses 2 "they are of client, server" client server --tid 10 -w n01 &&
    refuses 2 "nowhere/x.json" client --tid 10 --perfetto nowhere/x.json &&
    refuses 1 "thread 11 is never scheduled" client --tid 11 &&
    refuses 1 "traced only from 2023-11-14T22:13:20" client --tid 10 --since 1h &&
    cms trace path client lossy --tid 10 -w LOSSY --segments >out 2>err &&
    grep "on lossy" out && grep "shares no TCP segment" err
'

test_expect_success SHARED_DATA 'the recorded pair: 46 segments match, and each arrives after it was sent' '
    tar xzf "$SHARED_DATA/traces/scp-2hosts.tar.gz" &&
    cms trace path scp-2hosts/scp_src scp-2hosts/scp_dest --tid 7421 -w VM1 --json >scp.json 2>err &&
    test_must_be_empty err &&
    holds scp.json "p[\"matched\"] == 46 and p[\"clocks\"][1][\"drift_ppm\"] == 0 and all(
        m[\"in_ns\"] + p[\"clocks\"][1][\"offset_ns\"] * (1 if m[\"direction\"] == \"VM1->VM3\" else -1) > m[\"out_ns\"]
        for m in json.load(open(\"$SHARED_DATA/traces/expected.json\"))[\"scp-2hosts\"][\"tcp_matches\"])"
'

test_expect_success SHARED_DATA 'the path of scp runs from its fork to its last switch, through sshd and scp on VM3' '
    tiles scp.json &&
    holds scp.json "(p[\"start_ns\"], p[\"end_ns\"]) == (1361214092849190835, 1361214092971155527)" &&
    holds scp.json "{(\"VM1\", 7421), (\"VM1\", 7422), (\"VM3\", 4047), (\"VM3\", 4050)}
        <= {(s[\"host\"], s[\"tid\"]) for s in p[\"segments\"] if s[\"kind\"] == \"running\"}"
'

test_expect_success SHARED_DATA 'two delayed acknowledgements are most of it, and --by name sums the threads of sshd' '
    output_is "VM3 timer 2" jq -r ".ranking[0] | \"\(.host) \(.kind) \(.count)\"" scp.json &&
    sshd="[.ranking[] | select(.name == \"sshd\" and .kind == \"running\").total_ns]" &&
    cms trace path scp-2hosts/* --tid 7421 --by name --json >names.json &&
    output_is "$(jq -c "$sshd | [add]" scp.json)" jq -c "$sshd" names.json
'

test_expect_success SHARED_DATA 'paths add up on kernels with old and new event names, and running time is the CPU time' '
    for case in arm-lager:526 sched-rotation:1668; do
        tar xzf "$SHARED_DATA/traces/${case%:*}.tar.gz" &&
        cms trace path "${case%:*}" --tid "${case#*:}" --json >path.json 2>err &&
        tiles path.json || return
    done &&
    grep "has no interrupt events" err &&
    output_is 117821273 jq ".ranking[] | select(.tid == 1668 and .kind == \"running\").total_ns" path.json
'

test_done
