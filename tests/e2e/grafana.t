#!/bin/sh
test_description='the queries of the Grafana dashboard give the right answers'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/small-cluster-lib.sh"

DASHBOARD=$SOURCE_DIR/init/grafana-dashboard.json
FROM=$(date -d 2024-03-05T06:00Z +%s) TO=$(date -d 2024-03-05T13:00Z +%s)
if test "$CMS_TEST_DATABASE" = mysql; then PARTITIONS=FORMAT=TRADITIONAL; else PARTITIONS=PARTITIONS; fi
export FROM TO PARTITIONS ODD="it's \"C:\\temp\\' OR 1=1 -- \$__time(x) 100%_ é€ \\"

# query TITLE [VARIABLE=VALUE]...
query() {
    title=$1 && shift && python3 "$SOURCE_DIR/tests/e2e/grafana_query.py" "$DASHBOARD" "$title" "$FROM" "$TO" "$@"
}

# shows FIELDS ROWS TITLE [VARIABLE=VALUE]...: those columns, with commas, and semicolons between the rows.
# The session's zone is not UTC, as on many servers.
shows() {
    fields=$1 rows=$2 && shift 2 && echo "$1" >>checked && sql=$(query "$@") &&
        cms sql "SET time_zone = '+09:00'; $sql" >answer && cut -f "$fields" answer | tr '\t' , >columns &&
        output_is "$rows" paste -sd ';' columns
}

# line TIME HOST PROGRAM SEVERITY MESSAGE [COUNT]
line() {
    jq -cn '$ARGS.positional as [$time, $host, $program, $severity, $message, $count] |
        { time: "2024-03-05T\($time):00Z", $host, $program, $severity, $message, count: ($count // 1 | tonumber) }' \
        --args "$@"
}

test_expect_success 'a cluster with a known morning' '
    echo "triggers = ( { name = \"gpu-lost\"; match = { text = \"off the bus\"; }; max_age = \"1d\";
        actions = ( { state = \"down\"; reason = \"GPU lost\"; } ); } );" >rules.conf &&
    set_clock 2024-03-05T12:00Z && start_stack && cms up --triggers rules.conf && load_small_cluster && {
        line 05:59 n1 kernel err "too early" && line 13:01 n1 kernel err "too late" &&
        line 10:01 n1 kernel err "I/O error" 300 && line 10:04 c0-0c0s0n1 kernel crit "machine check" &&
        line 10:05 n2 slurmd err "no prolog" 200 && line 10:06 n2 sshd info "hello" 400 &&
        line 11:00 "$ODD" "$ODD" warning "a $ODD z" 100 && line 11:59 n4 kernel alert "fallen off the bus"
    } | api /v1/log -f --data-binary @- && wait_until count_is 1 --type trigger.action && count_is 1 "machine check"
'

test_expect_success 'nodes, their reasons and their changes' '
    shows 1- 2,0,1,1,0,0 "Nodes by state" && shows 1-3 "down,GPU lost,1;drain,bad DIMM,1" Reasons &&
    shows 1-4 "n4,c1-0c0s0n0,down,GPU lost;n2,c0-0c0s0n2,drain,bad DIMM" "Nodes out of service" &&
    shows 1 n2 "Nodes out of service" host=n2 &&
    shows 2-6 "n4,up,down,GPU lost,trigger:gpu-lost;n4,unknown,up,NULL,admin" "State changes" host=n4 &&
    shows 2 "n4;n2;n1;n2;n3;n4" "State changes"
'

test_expect_success 'errors over time, and who is noisy' '
    ten=$(date -d 2024-03-05T10:00Z +%s) &&
    shows 1- "$ten,300,1;$((ten + 6900)),0,1" "Errors over time" program=kernel &&
    shows 1- "$((ten + 300)),200,0" "Errors over time" text=prolog &&
    shows 1- "n1,301,301;n4,1,1" "Noisiest nodes" program=kernel &&
    shows 1- "sshd,400,0;slurmd,200,200" "Noisiest programs" host=n2 text=lo
'

test_expect_success 'failed jobs and firings' '
    shows 1- "2024-03-05 11:00:00.000000,4128,train,bob,ml,NODE_FAIL,0,9,n4" "Failed jobs" host=n4 &&
    shows 2,6 "4128,NODE_FAIL;4127,FAILED" "Failed jobs" &&
    shows 2,3 gpu-lost,n4 "Trigger firings" && shows 1 "" "Trigger firings" host=n1
'

test_expect_success 'log lines' '
    shows 1- "2024-03-05 10:04:00.000000,n1,kernel,crit,1,machine check" "Log lines" host=n1 severity=crit &&
    shows 6 "no prolog" "Log lines" host=n2 text=lo && shows 6 "hello;no prolog" "Log lines" host=n2 text=lo severity=info &&
    shows 6 "" "Log lines" text=PROLOG
'

test_expect_success 'what is typed into a variable stays text' '
    shows 5 100 "Log lines" "text=$ODD" && shows 2 100 "Noisiest nodes" "host=$ODD" "program=$ODD" &&
    shows 5 100 "Log lines" "text=%" && shows 1 "" "Log lines" "severity=$ODD" && shows 1 "" "Failed jobs" "host=$ODD"
'

test_expect_success 'every panel was checked, and each that reads the log reads one partition' '
    jq -r ".panels[].title" "$DASHBOARD" | sort >titles && sort -u checked | test_cmp titles - &&
    jq -r ".panels[] | select(.targets[0].rawSql | test(\"FROM log\")) | .title" "$DASHBOARD" >titles &&
    output_is 5 grep -c . titles && while read -r title; do
        cms sql "EXPLAIN $PARTITIONS $(query "$title")" </dev/null >plan && output_is 20240305 grep -Eo "2024[0-9]{4}" plan || return
    done <titles
'

test_done
