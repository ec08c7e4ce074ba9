#!/bin/sh
test_description='kernel traces are reduced to their known figures: whole, by chunk and live'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/agent-lib.sh"
export TZ=UTC

TRACES=$SHARED_DATA/traces
cms-trace perf --for 1ms >/dev/null 2>&1 && test_set_prereq PERF

# has_known_answers TRACE: in Python, since jq rounds nanoseconds since 1970.
has_known_answers() {
    cms trace summarize --json "$1" >summary && python3 - "$1" "$TRACES/expected.json" <<'END'
import json, sys
ours, known = json.load(open("summary")), json.load(open(sys.argv[2]))
known = next(answers for name, answers in known.items() if name.endswith(sys.argv[1].split("/")[-1]))
ours.update(first_ns=ours["start_ns"], last_ns=ours["end_ns"], sched_switch=ours["switches"],
            top_threads=[dict(tid=t["tid"], comm=t["name"], cpu_ns=t["cpu_ns"]) for t in ours["threads"][:3]],
            top_syscalls=[[call["name"], call["count"]] for call in ours["syscalls"][:3]])
del known["mismatched_switches"]
wrong = {key: (ours[key], value) for key, value in known.items() if ours[key] != value}
sys.exit(str(wrong) if wrong else 0)
END
}

# is_refused TRACE WORDS [OPTION]...
is_refused() {
    refused=$1 words=$2 && shift 2
    test_expect_code 2 timeout 60 cms trace summarize "$refused" "$@" >out 2>err && test_must_be_empty out &&
        grep "$refused.*$words" err
}

# cut_copy TRACE FILE BYTES: into the folder "cut".
cut_copy() {
    rm -rf cut && cp -R "$1" cut && truncate -s "$3" "cut/$2"
}

# Lays the files of sched-rotation out as the chunks 8, 9 and 10 of a session.
make_session() {
    rm -rf session
    for part in 0 1 2; do
        chunk=session/archives/20191016T173635-0400-20191016T173637-0400-$((part + 8))/kernel
        mkdir -p "$chunk" && cp sched-rotation/metadata sched-rotation/mychan_?_"$part" "$chunk" || return
    done
}

cpu_ns_in_proc() {
    awk -v tick="$(getconf CLK_TCK)" '{ printf "%.0f\n", ($14 + $15) * 1e9 / tick }' "/proc/$1/stat"
}

# What the hypervisor takes from a running thread is its time on the CPU, but /proc leaves it out.
stolen_ns() {
    awk -v tick="$(getconf CLK_TCK)" '$1 == "cpu" { printf "%.0f\n", $9 * 1e9 / tick }' /proc/stat
}

has_run_a_second() {
    test "$(cpu_ns_in_proc "$1")" -ge 1000000000
}

test_expect_success SHARED_DATA 'five real traces give their known answers' '
    for archive in "$TRACES"/*.tar.gz; do tar xzf "$archive" || return; done &&
    for trace in many-threads arm-lager sched-rotation scp-2hosts/scp_src scp-2hosts/scp_dest; do
        has_known_answers $trace || return
    done
'

test_expect_success SHARED_DATA 'people get the busiest threads and the disks' '
    cms trace summarize scp-2hosts/scp_src -n 2 >out && grep "^VM1, Linux 3.6.11-1-ARCH, 1 CPU: 23.0 s" out &&
    grep "^ssh  *7422  *16.0 ms" out && grep "^8:0 write" out && ! grep lttng-consumerd out &&
    cms trace summarize scp-2hosts/scp_src -n 0 >out && grep lttng-consumerd out && ! grep "^and .* more" out &&
    test_expect_code 2 cms trace summarize scp-2hosts/scp_src -w "n[1-2]" 2>err && grep "one node" err
'

test_expect_success SHARED_DATA 'a missing packet is a loss, and its second a warning' '
    cp -R sched-rotation lossy && rm lossy/mychan_0_1 && cms trace summarize lossy | grep "some were lost" &&
    cms trace summarize lossy --json >out && output_is 1 jq .lost_packets out &&
    cms trace summarize lossy --records >out && output_is warning jq -r "select(.fields.lost).severity" out
'

test_expect_success SHARED_DATA 'damaged traces, and what is no trace, are refused with the cause' '
    is_refused scp-2hosts-original/scp_src "time goes backwards" &&
    is_refused scp-2hosts-original/scp_dest "time goes backwards" &&
    cut_copy scp-2hosts/scp_src channel0_0 1000000 && is_refused cut "cut short" &&
    cut_copy arm-lager channel0_1 262144 && is_refused cut "cut short: channel0_1 has 262144 of its 294912" &&
    cut_copy arm-lager metadata 10000 && is_refused cut "cut short: its metadata" &&
    cut_copy arm-lager metadata 0 && is_refused cut metadata &&
    cut_copy sched-rotation mychan_1_1 65536 && printf "\377" | dd of=cut/mychan_1_1 bs=1 seek=63 conv=notrunc &&
    is_refused cut damaged &&
    is_refused scp-2hosts "several traces" && mkdir empty && is_refused empty "not a kernel trace" &&
    is_refused summary "is a file" && is_refused absent "No such file"
'

test_expect_success SHARED_DATA 'chunk by chunk, the records are those of one pass' '
    make_session && cms trace summarize --records session >whole && output_is 3 grep -c . whole &&
    cms-trace chunks --once --overlap 3s session >chunked &&
    test_cmp whole chunked &&
    output_is "" cms-trace chunks --once session
'

test_expect_success SHARED_DATA 'chunks are followed as they finish, and deleted' '
    make_session && mv session/archives finished && mkdir session/archives &&
    in_background cms-trace chunks --delete --overlap 3s session >chunked && follower=$! &&
    for number in 8 9 10; do
        mv finished/*-$number session/archives && wait_until output_is "" ls session/archives || return
    done &&
    kill $follower && wait_until is_gone $follower && test_cmp whole chunked
'

test_expect_success SHARED_DATA 'what the disk budget and damage cost is told' '
    make_session && truncate -s 1000 session/archives/*-9/kernel/mychan_0_1 &&
    cms-trace chunks --once --max-disk 400K session >out &&
    output_is "disk 1 damage 1 " jq -j "select(.type == \"trace.dropped\").fields | \"\(.cause) \(.chunks) \"" out &&
    grep trace.summary out && test "$(du -sk --apparent-size session | cut -f1)" -le 400
'

test_expect_success SHARED_DATA 'over the bandwidth budget, every second is either printed or counted' '
    mkdir -p slow/archives && cp -R scp-2hosts/scp_src slow/archives/20130218T190116+0000-20130218T190140+0000-0 &&
    cms-trace chunks --once --max-rate 200 slow >out && test "$(wc -c <out)" -le $((2048 + 24 * 200 + 800)) &&
    output_is 24 jq -s "map(.fields.seconds // 1 | tonumber) | add" out && grep bandwidth out
'

test_expect_success SHARED_DATA 'each second is stored once, and nothing of a damaged trace' '
    start_stack && is_refused scp-2hosts-original/scp_src backwards --store &&
    cms trace summarize scp-2hosts/scp_src -w n1 --store >/dev/null && count_is 24 --source trace -w n1 &&
    cms trace summarize scp-2hosts/scp_src -w n1 --store 2>err >/dev/null && grep "24 of the 24" err &&
    count_is 24 --type trace.summary && cms search --source trace --json >stored &&
    output_is 110771 jq -s "map(.fields.events | tonumber) | add" stored &&
    count_is 1 --field top=ssh
'

test_expect_success SHARED_DATA 'the post-mortem of a job has one line for them' '
    printf "%s\n" "JobID|User|Start|End|State|ExitCode|NodeList" \
        "7|ann|2013-02-18T19:01:00|2013-02-18T19:02:00|FAILED|1:0|n1" | cms import - &&
    cms job 7 --json >job && output_is "[24]" jq -c "[.events[] | select(.kind == \"trace\").count]" job &&
    cms job 7 | grep "trace .*switches"
'

# The agent runs the cms-trace that lies beside it. This one replays the 24 recorded seconds twice, and ends.
make_replaying_agent() {
    mkdir replay && cp "$BUILD_DIR/bin/cms-agent" replay &&
        cms trace summarize scp-2hosts/scp_src --records | jq -c "del(.time, .received)" >replay/records &&
        cat >replay/cms-trace <<'END' && chmod +x replay/cms-trace
#!/bin/sh
cd "$(dirname "$0")" && test "$1" = follow-kernel && test -e records || exit 0
cat records
until test -e again; do sleep 0.1; done
cat records && rm records
END
}

accounts_for() {
    cms search -w n2 --json >n2.json && output_is "$1" jq -s \
        'map(if .type == "trace.summary" then .count else .fields.lost // 0 | tonumber end) | add' n2.json
}

test_expect_success SHARED_DATA 'the agent keeps kernel summaries within its bandwidth, and counts all that it drops' '
    make_replaying_agent && make_node n2 "tracing = { summaries = true; bandwidth = \"1K\"; };" &&
    in_background replay/cms-agent --config n2/agent.conf && agent=$! && wait_until accounts_for 24 &&
    sent=$(cms search -w n2 --type trace.summary --count) && test "$sent" -ge 8 && test "$sent" -le 20 &&
    touch replay/again && wait_until accounts_for 48 && kill $agent && wait_until is_gone $agent
'

# A record lists five threads. In a second when others push it out, the process had at most the fifth's time.
test_expect_success PERF 'live summaries of a busy process agree with /proc within a tenth' '
    in_background cms-trace perf >live && watcher=$! && wait_until test -s live && stolen=$(stolen_ns) &&
    in_background sh -c "while :; do :; done" && busy=$! && wait_until 120 has_run_a_second $busy &&
    kill -STOP $busy && kill $watcher && wait_until is_gone $watcher && grep "sh\[$busy\]" live &&
    jq -s -e --argjson tid $busy --argjson proc "$(cpu_ns_in_proc $busy)" --argjson stolen $(($(stolen_ns) - stolen)) "
        [.[].fields.threads // empty | split(\" \") | map(split(\":\") | map(tonumber))] |
        (map(.[] | select(.[0] == \$tid)[1]) | add) as \$listed |
        (map(select(all(.[0] != \$tid))[4][1]) | add // 0) as \$unlisted |
        [\$listed + \$unlisted, \$listed - \$stolen] | map(. / \$proc) | debug | .[0] > 0.9 and .[1] < 1.1" live
'

test "$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null || echo 0)" -le 0 || test_set_prereq PARANOID
test_expect_success ROOT,PARANOID 'a user who may not watch every CPU is told why' '
    test_expect_code 2 as_nobody /proc/self/fd/3 perf --for 1s 3<"$BUILD_DIR/bin/cms-trace" 2>err &&
    grep "CAP_PERFMON or kernel.perf_event_paranoid" err
'

test_done
