#!/bin/sh
# shellcheck disable=SC2016
test_description='tracing through two agents, each with a real LTTng daemon of its own'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/agent-lib.sh"

# Programs register with the system's daemon too, and its group's clients prefer it.
if test -e /var/run/lttng/client-lttng-sessiond; then
    skip_all='this machine runs an LTTng daemon of its own'
    test_done
fi

# Root's daemon is always the system's. So all runs as an ordinary user, from copies that this user can reach.
AS_USER='env'
mkdir bin lib && cp "$BUILD_DIR"/bin/cms* bin && cp -P "$BUILD_DIR"/lib/libcms-trace.so* "$BUILD_DIR"/lib/cms/* lib || exit 1
test ! -d "$BUILD_DIR/lttng/root" || {
    cp "$BUILD_DIR"/lttng/root/usr/bin/lttng* "$BUILD_DIR"/lttng/root/usr/lib/*/lttng/libexec/* bin &&
        export LTTNG_CONSUMERD64_BIN="$PWD/bin/lttng-consumerd"
} || exit 1
if test_have_prereq ROOT; then
    AS_USER='setpriv --reuid=nobody --regid=nogroup --clear-groups' && chown nobody .
fi
PATH=$PWD/bin:$PATH
export LTTNG_UST_REGISTER_TIMEOUT=30000

cms() {
    $AS_USER cms "$@"
}

# on NODE COMMAND...
on() {
    lttng_home=$PWD/$1 && shift
    $AS_USER env LTTNG_HOME="$lttng_home" "$@"
}

# start_on NODE NAME COMMAND...: its pid goes into NODE/NAME.
start_on() {
    start_node=$1 start_name=$2 && shift 2
    # shellcheck disable=SC2086
    in_background $AS_USER env LTTNG_HOME="$PWD/$start_node" "$@" 2>>"$start_node/log" &&
        echo $! >"$start_node/$start_name"
}

start_lttng() {
    start_on "$1" lttng.pid lttng-sessiond --no-kernel --agent-tcp-port="$(free_port)" &&
        wait_until on "$1" lttng -n list >/dev/null
}

stop_lttng() {
    kill "$(cat "$1/lttng.pid")" && wait_until is_gone "$(cat "$1/lttng.pid")"
}

# start_traced_agent NODE [TRACING_SETTINGS]
start_traced_agent() {
    make_node "$1" "tracing = { ${2:-} };" && chmod 777 "$1" &&
        start_on "$1" pid cms-agent --config "$1/agent.conf" && wait_until cms node ping "$1" --timeout 1s >/dev/null
}

# solve NODE JOB RANK: the program, with its calls from standard input.
solve() {
    on "$1" SLURM_JOB_ID="$2" SLURM_PROCID="$3" ./solver
}

# sums_are TYPE FIELD TEXT [JQ_CONDITION]: for each host, in what the tail has shown.
sums_are() {
    output_is "$3" jq -rs "map(select(.type == \"$1\" and (${4:-true}))) | group_by(.host) |
        map(\"\(.[0].host)=\(map(.fields.$2 | tonumber) | add)\") | join(\" \")" tail.json
}

# trace_shows VERB NODESET JQ VALUE [OPTION]...
trace_shows() {
    trace_verb=$1 trace_nodes=$2 trace_filter=$3 trace_value=$4 && shift 4
    cms trace "$trace_verb" -w "$trace_nodes" --json "$@" >trace.json || ! cat trace.json &&
        output_is "$trace_value" jq -rs "sort_by(.name) | map(.result | $trace_filter) | join(\" \")" trace.json
}

# has_not_loaded PID PATTERN. In a container, root may not read the maps of another user's process.
has_not_loaded() {
    $AS_USER cat "/proc/$1/maps" >maps && grep -q libc maps && ! grep "$2" maps
}

snapshot_count() {
    cms trace snapshot -w "$1" --json >snapshot.json && jq .result.event_count snapshot.json
}

test_expect_success 'a program builds with pkg-config, and runs untraced without a daemon' '
    flags=$(PKG_CONFIG_PATH=$BUILD_DIR/lib/pkgconfig pkg-config --cflags --libs cms-trace) &&
    eval "cc \"\$SOURCE_DIR/tests/e2e/tracing/solver.c\" -o solver -Wl,-rpath,\"\$PWD/lib\" $flags" &&
    echo "steps 2" | output_is "not traced" solve nowhere 1 0
'

test_expect_success 'without LTTng a node says what it lacks' '
    echo "triggers = ( { name = \"hang\"; match = { text = \"task blocked\"; }; actions = ( { snapshot = true; } ); } );" \
        >hang.conf &&
    STACK=$PWD/stack && CMS_CONFIG=$STACK/cms.conf && export CMS_CONFIG && HTTP_PORT=$(free_port) &&
    cms up --dir "$STACK" --triggers hang.conf --syslog-port "$(free_port)" --relp-port "$(free_port)" \
        --http-port "$HTTP_PORT" &&
    start_traced_agent n1 && start_traced_agent n2 "buffer_size = \"64K\"; snapshot_size = \"4M\";" &&
    test_expect_code 2 cms trace start -w "n[1-2]" >out && grep "^n\[1-2\]: no LTTng daemon answers" out &&
    cms trace status -w n1 | grep "not tracing"
'

test_expect_success 'one command starts both nodes, at one time' '
    start_lttng n1 && start_lttng n2 && before=$(date +%s) &&
    trace_shows start "n[1-2]" ".late_us >= 0 and .events == [\"app\"]" "true true" --events app --delay 2s &&
    test "$(date +%s)" -ge $((before + 2)) &&
    cms trace status -w "n[1-2]" >out && grep -x "n\[1-2\]: ok" out && grep "tracing app since" out
'

test_expect_success 'a tail of the job follows regions, counters and messages on both nodes, and no other job' '
    in_background "$BUILD_DIR/bin/cms" tail --job 4127 --source trace -n 1000 --json >tail.json 2>tail.err &&
    echo "steps 5" | solve n1 999 0 && echo "steps 20" | output_is traced solve n1 4127 0 &&
    echo "steps 30" | solve n2 4127 1 &&
    wait_until sums_are trace.region count "n1=20 n2=30" ".fields.name == \"step\"" &&
    wait_until sums_are trace.send bytes "n1=20000 n2=30000" &&
    wait_until sums_are trace.receive bytes "n1=480 n2=720" && wait_until sums_are trace.counter count "n1=20 n2=30" &&
    jq -es "map(select(.fields.name == \"step\")) | all(.program == \"solver\" and
        (.fields.min_ns | tonumber) >= 2e6 and .fields.rank == {n1: \"0\", n2: \"1\"}[.host])" tail.json
'

test_expect_success 'a trigger takes a snapshot, which shows where a program is stuck' '
    mkfifo calls && { solve n1 4127 3 <calls & } && exec 8>calls && printf "begin barrier\nsteps 1\n" >&8 &&
    wait_until sums_are trace.counter count "n1=21 n2=30" && cms log -w n1 "task blocked" &&
    wait_until records_show "[.host, .fields.trigger, .fields.cause] | join(\"/\")" "n1/hang/hang: task blocked" \
        --type trace.snapshot &&
    jq -r .fields.summary records.json | grep "^region barrier: 1 thread is still in it.*(rank 3)" &&
    babeltrace2 "$(jq -r .fields.path records.json)" >events && test "$(grep -c cms_app:send events)" = 26 &&
    output_is "$(wc -l <events)" jq -r .fields.event_count records.json &&
    wait_until records_show .fields.result ok --type trigger.action
'

test_expect_success 'a region may span chunks' '
    echo "end barrier" >&8 && exec 8>&- && wait_until sums_are trace.region count n1=1 ".fields.name == \"barrier\""
'

test_expect_success 'the daemons record windows, commits, searches and firings, once their probes are preloaded' '
    has_not_loaded "$(daemon_pid logmgrd)" liblttng-ust.so &&
    ldd bin/cms-*d bin/cms-agent >linked && ! grep "lttng\|babeltrace" linked &&
    trace_shows start n1 ".events | join(\",\")" app,daemons --events daemons --delay 0 &&
    kill_daemon triggerd TERM && kill_daemon logmgrd TERM &&
    on n1 LD_PRELOAD="$PWD/lib/libcms-probes.so" cms up --dir "$STACK" &&
    wait_until cms node ping "n[1-2]" --timeout 1s && cms log -w n2 "task blocked" &&
    wait_until count_is 2 --type trace.snapshot && snapshot_count n1 &&
    babeltrace2 "$(jq -r .result.path snapshot.json)" >events &&
    grep -q "cms_daemon:window.*rows = [1-9]" events && grep -q "cms_daemon:commit.*ok = 1" events &&
    grep -q "cms_daemon:search.*ok = 1" events && grep -q "cms_daemon:firing.*rule = \"hang\"" events
'

test_expect_success 'events go off and on while the others go on' '
    trace_shows stop n1 ".events | join(\",\")" daemons --events app &&
    echo "steps 1" | output_is "not traced" solve n1 4127 0 &&
    trace_shows start n1 .running true --events app --delay 0 && trace_shows stop n1 .running true --events daemons &&
    count=$(snapshot_count n1) && count_is 0 anything &&
    echo "steps 1" | solve n1 4127 0 && output_is $((count + 7)) snapshot_count n1 &&
    wait_until sums_are trace.counter count "n1=22 n2=30"
'

test_expect_success 'bad requests name their cause, and change nothing' '
    test_expect_code 2 cms trace start -w n1 --events block --delay 0 >out && grep "block.*lttng-modules" out &&
    test_expect_code 2 cms trace start -w n1 --events "a b" >out && grep "an event is a group" out &&
    test_expect_code 2 cms trace start 2>err && grep -e "-w NODESET" err &&
    cms token create web --role writer >web.token &&
    echo "client = { managers = \"127.0.0.1:$HTTP_PORT\"; token_file = \"web.token\"; };" >writer.conf &&
    test_expect_code 2 cms --config writer.conf trace stop -w n1 2>err && grep operator err &&
    trace_shows status n1 ".events | join(\",\")" app
'

test_expect_success 'the oldest snapshots give way to the budget' '
    snapshots=n2/state/traces/snapshots && mkdir -m 777 $snapshots/2001 $snapshots/2002 &&
    truncate -s 3M $snapshots/2001/old $snapshots/2002/old && snapshot_count n2 &&
    test ! -e $snapshots/2001 && test -e $snapshots/2002/old && test -d "$(jq -r .result.path snapshot.json)"
'

test_expect_success 'tracing outlasts a killed agent, and a new LTTng daemon' '
    kill_agent n2 && echo "steps 4" | solve n2 4127 1 && start_traced_agent n2 &&
    wait_until sums_are trace.counter count "n1=22 n2=34" &&
    stop_lttng n2 && test_expect_code 2 cms trace status -w n2 >out && grep "no LTTng daemon" out &&
    wait_until count_is 1 -w n2 --type trace.failed && start_lttng n2 && kill_agent n2 TERM && start_traced_agent n2 &&
    wait_until cms trace status -w n2 && echo "steps 1" | solve n2 4127 1 &&
    wait_until sums_are trace.counter count "n1=22 n2=35"
'

test_expect_success 'stop tells the last events, keeps a snapshot and leaves no session' '
    echo "steps 3" | solve n1 4127 0 && trace_shows stop "n[1-2]" .running "false false" &&
    test -d "$(jq -r "select(.name == \"n1\").result.path" trace.json)" &&
    wait_until sums_are trace.counter count "n1=25 n2=35" &&
    on n1 lttng -n list >out && ! grep cms- out && test ! -e n1/state/traces/apps &&
    test_expect_code 2 cms trace snapshot -w n1 >out && grep "not being traced" out
'

test_expect_success 'a configuration can start the tracing; a flood is told as a loss, once' '
    kill_agent n1 TERM && start_traced_agent n1 "events = \"app\"; buffer_size = \"64K\"; disk_size = \"1M\";" &&
    wait_until cms trace snapshot -w n1 >out && grep "holds no events" out &&
    printf "flood 2000000\n" | solve n1 5 0 && wait_until cms search --type trace.lost "events were lost" &&
    wait_until cms search --type trace.lost disk_size &&
    for total in 26 27 28; do
        losses=$(cms search --count --type trace.lost) && echo "steps 1" | solve n1 4127 0 &&
        wait_until sums_are trace.counter count "n1=$total n2=35" || return
    done && count_is "$losses" --type trace.lost
'

if ! $AS_USER cms-trace perf --for 100ms >/dev/null 2>&1; then test_set_prereq NO_PERF; fi

test_expect_success NO_PERF 'a node that may use neither tracer says why' '
    cms trace start -w n1 --events sched --delay 0 >out && grep "summarised from perf" out &&
    wait_until count_is 1 -w n1 --type trace.failed "LTTng cannot trace this kernel, and" &&
    cms trace status -w n1 >out && grep "problem.*CAP_PERFMON" out &&
    cms trace stop -w n1 && trace_shows status n1 ".problems | length" 0
'

if test_have_prereq ROOT; then AS_USER="$AS_USER --inh-caps=+perfmon --ambient-caps=+perfmon"; fi
if $AS_USER cms-trace perf --for 100ms >/dev/null 2>&1; then test_set_prereq PERF; fi

test_expect_success PERF 'without lttng-modules the agent says so, summarises from perf, and links neither tracer' '
    kill_agent n1 TERM && start_traced_agent n1 "summaries = true;" && cp /bin/sh busy &&
    in_background ./busy -c "while :; do :; done" && busy=$! &&
    wait_until cms search -w n1 --type trace.summary "busy[$busy]" && kill $busy &&
    cms search -w n1 --type trace.fallback lttng-modules && cms trace status -w n1 | grep "but summarising" &&
    has_not_loaded "$(cat n1/pid)" "lttng\|babeltrace"
'

test_expect_success 'a start without --events adds the default ones to those that are on' '
    trace_shows start n2 ".events | join(\",\")" daemons --events daemons --delay 0 &&
    trace_shows start n2 ".events | join(\",\")" daemons,app,sched --delay 0 && cms trace stop -w n2
'

test_expect_success 'all ends' '
    kill_agent n1 TERM && kill_agent n2 TERM && stop_lttng n1 && stop_lttng n2
'

test_done
