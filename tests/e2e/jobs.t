#!/bin/sh
test_description='jobs and reservations come from the events in the log'
. "$(dirname "$0")/lib.sh"

DATA=$SHARED_DATA/scheduler
XDMOD_COLUMNS=jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,end,elapsed
XDMOD_COLUMNS=$XDMOD_COLUMNS,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,nodelist,jobname
export TZ=UTC DATA

# jobs_give TEXT JQ [OPTION]...: JQ gets the array of jobs.
jobs_give() {
    expected=$1 program=$2 && shift 2
    cms jobs --json "$@" >jobs.json
    test $? -le 1 && output_is "$expected" jq -rcs "def tally(f): group_by(f) | map(\"\(.[0] | f) \(length)\") | join(\", \");
        def list(f): map(f | tostring) | join(\" \"); $program" jobs.json
}

ids_are() {
    api "/v1/jobs?$2" -g >rows.json && output_is "$1" jq -rs 'map(.error // [.id, .step // empty] | join(".")) | join(" ")' rows.json
}

# event TYPE JOB [FIELD=VALUE]...: logs it as the stack's administrator, whose records are trusted.
event() {
    jq -cn '{ type: $ARGS.positional[0], job: $ARGS.positional[1], message: "an event", source: "scheduler",
        fields: ($ARGS.positional[2:] | map(capture("(?<key>[^=]*)=(?<value>.*)")) | from_entries) }' \
        --args "$@" | api /v1/log --data-binary @- | grep -q '"accepted":1'
}

node_is() {
    cms nodes -w "$1" --json >node.json && output_is "$2" jq -r '[.state, .reason // empty] + .jobs | join(" ")' node.json
}

# import_all ORDER: each file passes through the command ORDER.
import_all() {
    gzip -dc "$DATA/slurm/sacct-xdmod.txt.gz" | "$1" | cms import --format sacct --columns $XDMOD_COLUMNS - &&
        { head -n 1 "$DATA/slurm/sacct-cirrus.txt" && tail -n +2 "$DATA/slurm/sacct-cirrus.txt" | "$1"; } | cms import - &&
        for file in $(printf '%s\n' jobcomp:slurm/jobcomp-filetxt.log slurmctld:slurm-22.05/slurmctld.log \
            jobcomp:slurm-22.05/jobcomp.txt pbs:pbs/pbspro-casper.acct pbs:pbs/torque-pbs-variants.acct | "$1"); do
            grep '' "$DATA/${file#*:}" | "$1" | cms import --format "${file%:*}" - || return
        done &&
        grep -h '' "$DATA/cray/alps-aprun-apsys.log" "$DATA/cray/alps-with-rur.log" | "$1" | cms import -
}

shuffle() {
    shuf --random-source="$DATA/slurm/sacct-xdmod.txt.gz"
}

job_events() {
    python3 "$SOURCE_DIR/tests/e2e/job_events.py" "${SEED:-1}" "$@"
}

# send_in_batches FILE: each batch is applied before the next is sent, so that they are changes of their own.
send_in_batches() {
    rm -f batch.* && split --number=l/5 "$1" batch. || return
    for batch in batch.*; do
        cms import --format export "$batch" || return
    done
}

# is_truth PREFIX: in the mirror's memory and in the views.
is_truth() {
    job_events "$1" truth | sort >happened &&
        { cms jobs --json && cms reservations --json; } | jq -r --arg prefix "$1" \
            '[.id // .name, .state, .user // .users, .nodes, .start, .end] | select(.[0] | startswith($prefix)) | @tsv' |
        sort >remembered && test_cmp happened remembered &&
        cms sql "SELECT id, state, user, nodes, start, end FROM jobs WHERE id LIKE '$1%'
            UNION ALL SELECT name, state, users, nodes, start, end FROM reservations WHERE name LIKE '$1%'" |
        sed -E 's/ ([0-9:.]*)/T\1Z/g; s/NULL$//' | sort >stored && test_cmp happened stored
}

dump_tables() {
    cms sql 'SELECT * FROM job_run ORDER BY run; SELECT * FROM job_nodes ORDER BY run, node; SELECT * FROM reservations'
}

test_expect_success 'start a stack' 'set_clock "2026-12-25 12:00" && start_stack'

test_expect_success SHARED_DATA 'import the files of Slurm, PBS and ALPS' 'import_all cat'

# The 239 jobs that were cancelled while they waited had asked for a node each.
test_expect_success SHARED_DATA 'sacct without a header' '
    of="map(select(.cluster == \"phillips\"))" &&
    jobs_give "CANCELLED 243, COMPLETED 2324, FAILED 1717, TIMEOUT 1" "$of | tally(.state)" &&
    jobs_give "[4285,4,4373,20,239]" "$of | [(unique_by(.id), unique_by(.user) | length), (map(.node_count // 1) | add),
        (map(select(.nodes // \"\" | contains(\"[\"))), map(select(.start == null)) | length)]"
'

test_expect_success SHARED_DATA 'sacct with steps, which are kept apart' '
    jobs_give "CANCELLED 3, COMPLETED 16, FAILED 10, RUNNING 43" \
        "map(select(.scheduler == \"slurm\" and .submit[:4] == \"2020\")) | tally(.state)" &&
    output_is 207 cms sql "SELECT COUNT(*) FROM job_run WHERE step != \"\"" &&
    ids_are 11999 id=11999 && ids_are 11999.0 id=11999.0 &&
    ids_are "11999 11999.batch 11999.extern 11999.0" "id=11999&steps=1"
'

test_expect_success SHARED_DATA 'jobcomp, alone and with slurmctld.log' '
    ids_are "68 69 70" id=40 && ids_are 69 id=40_28 &&
    jobs_give "1 TIMEOUT 2 COMPLETED 3 FAILED 4 CANCELLED 5 COMPLETED 6 CANCELLED 7 COMPLETED" \
        "sort_by(.id) | list(.id, .state)" --user nobody &&
    jobs_give 6 "map(select(.start == null)) | list(.id)" --user nobody &&
    output_is "$(printf "maint1\tENDED\tn[2-3]\t2026-12-25 03:51:08.000000")" \
        cms sql "SELECT name, state, nodes, start FROM reservations"
'

test_expect_success SHARED_DATA 'steps and tasks show as Slurm writes them, and a filter takes a list' '
    output_is "JOB 11999 11999.batch 11999.extern 11999.0" sh -c "cms jobs --steps 11999 | cut -d \" \" -f 1 | xargs" &&
    cms job 5_1 >out && grep "^Job 5_1 " out && grep "job id  *7$" out &&
    jobs_give "1 3" "list(.id)" --user absent,nobody --state failed,TIMEOUT
'

test_expect_success SHARED_DATA 'a post-mortem tells once, and in order, what two files reported' '
    cms job 3 | sed -nE "s/.* job  *-  *(submitted|started|ended.*)$/\\1/p" >told &&
    printf "submitted\nstarted\nended: FAILED, exit code 3\n" >expected && test_cmp expected told
'

test_expect_success SHARED_DATA 'PBS, where a requeued job has two runs' '
    jobs_give "4215033 REQUEUED -3 4215033 FAILED -1 4215034 COMPLETED 0 4215065 COMPLETED 0 4215265 COMPLETED 0" \
        "map(select(.cluster == \"casper-pbs\")) | list(.id, .state, .exit_code)" &&
    output_is "$(printf "4\t2197")" cms sql \
        "SELECT node_count, TIMESTAMPDIFF(SECOND, start, end) FROM jobs WHERE id = \"6\" AND scheduler = \"pbs\""
'

test_expect_success SHARED_DATA 'ALPS' '
    jobs_give "21701310 137 33182918 137" "map(select(.scheduler == \"alps\" and .exit_code != 0)) | list(.apid, .exit_code)" &&
    jobs_give "[8,231]" "map(select(.scheduler == \"alps\")) | [length, (map(.node_count) | add)]" --until 2017-01-01 &&
    ids_are "21699839 21699856" id=3696699.sdb
'

test_expect_success SHARED_DATA 'the views agree with the command' '
    cms jobs --json | jq -r "[.id, .state, .user, (.start[:19] | values | sub(\"T\"; \" \")), .nodes | values] | @tsv" | sort >listed &&
    cms sql "SELECT CONCAT_WS(\"|\", id, state, user, LEFT(start, 19), nodes) FROM jobs" | tr "|" "\t" | sort >viewed &&
    test_cmp listed viewed &&
    jobs_give "$(cms sql "SELECT COUNT(*) FROM job_nodes")" "map(select(.nodes) | .node_count) | add"
'

test_expect_success SHARED_DATA 'the tables answer as the memory does' '
    for filter in "nodes=n2,CPN-F13-03-01" "user=nobody&user=14597&state=failed" "since=2019-01-01&until=2020-01-01" \
        "id=5" "limit=3&until=2017-01-01" "until=2020-01-01"; do
        api "/v1/jobs?$filter" >memory && test -s memory && ! grep error memory &&
        api "/v1/jobs?$filter&steps=1" >tables && test_cmp memory tables || return
    done
'

test_expect_success SHARED_DATA 'imported twice, or shuffled, they give the same tables' '
    dump_tables >first && import_all shuffle && dump_tables >again && test_cmp first again &&
    cms down --dir "$STACK" && start_stack other && import_all shuffle && dump_tables >shuffled && test_cmp first shuffled
'

test_expect_success 'made-up events give what happened, whether punctual or late, reordered and replayed' '
    job_events punctual events >events && cms import --format export events && is_truth punctual &&
    job_events mixed mixed >events && send_in_batches events && is_truth mixed
'

test_expect_success 'a filter takes any name of a node, even one that the inventory learns later' '
    event job.start 9001 scheduler=slurm "nodes=gpu[1-2]" && wait_until ids_are 9001 nodes=GPU2 &&
    printf "name,cname,aliases\nnid09001,c9-0c0s0n1,gpu1\nnid09003,c8-0c0s0n1,gpu3\n" >nodes.csv && cms node import nodes.csv &&
    ids_are 9001 nodes=nid09001 && ids_are 9001 "nodes=c9-0&steps=1" && ids_are "" nodes=c8-0 &&
    node_is nid09001 "unknown 9001" && node_is nid09003 unknown &&
    output_is "gpu2,nid09001" cms sql "SELECT GROUP_CONCAT(host ORDER BY host) FROM job_nodes WHERE id = \"9001\""
'

test_expect_success 'an import changes no node, and its old running job is not present' '
    printf "JobID|Start|End|State|NodeList\n9002|2024-01-01T00:00:00|Unknown|RUNNING|gpu3\n" | cms import - &&
    echo "[2026-12-25T11:00:00.000] update_node: node gpu3 state set to DOWN" | cms import --format slurmctld - &&
    jobs_give "9002 RUNNING" "list(.id, .state)" -w gpu3 && node_is gpu3 unknown &&
    cms jobs 9002 | grep "00:00:00  *-  gpu3$" &&
    cms node history gpu3 | grep "reported later: down"
'

test_expect_success 'a forged event changes nothing' '
    logger -n 127.0.0.1 -P "$SYSLOG_PORT" -T -t slurmctld "_job_complete: JobId=9001 WEXITSTATUS 1" &&
    logger -n 127.0.0.1 -P "$SYSLOG_PORT" -T -t slurmctld "update_node: node gpu1 state set to DOWN" &&
    wait_until count_is 2 --program slurmctld --source syslog --type job.end --type node.scheduler &&
    event job.submit 9003 && wait_until ids_are 9003 id=9003 && node_is gpu1 "unknown 9001"
'

test_expect_success 'a line that tells a part of the state leaves the rest' '
    event node.scheduler "" nodes=gpu3 reason=fan && event node.scheduler "" nodes=gpu3 state=drain &&
    event node.scheduler "" nodes=gpu1 state=suspect &&
    event node.scheduler "" "nodes=gpu[1,3]" state=up only_if=suspect &&
    wait_until node_is gpu1 "up 9001" && node_is gpu3 "drain fan"
'

test_expect_success 'a name with a blank adds no node, and holds up no other event' '
    event node.scheduler "" "nodes=gpu3\\ " state=down && event node.scheduler "" nodes=gpu3 state=drain reason=pump &&
    wait_until node_is gpu3 "drain pump" && output_is "" cms nodes --state down --nodeset &&
    event node.scheduler "" nodes=gpu3 state=drain reason=fan && wait_until node_is gpu3 "drain fan"
'

test_expect_success 'a bad event costs only itself' '
    event job.start 9004 "nodes=n[1-999999999]" start=9999-01-01T00:00:00Z uid=many state=NEW_WORD &&
    event job.end "" && event node.hardware "" nodes=gpu1 state=molten && event job.end 9001 exit_code=0 &&
    wait_until node_is gpu1 up &&
    jobs_give "9004 null 2026" "list(.id, .nodes, .start[:4])" --state NEW_WORD --since today &&
    output_is 3 sh -c "cms status --json | jq \".events.bad | values\""
'

test_expect_success 'so does one that the database refuses, amid others' '
    cms sql "CREATE TRIGGER refuse BEFORE INSERT ON job_run FOR EACH ROW SET NEW.name = IF(NEW.id = \"9011\", REPEAT(\"x\", 999), NEW.name)" &&
    kill_daemon stated-1 TERM && for id in 9010 9011 9012; do event job.end $id state=TIMEOUT user=amid || return; done &&
    resume_stack && wait_until jobs_give "9010 9012" "sort_by(.id) | list(.id)" --user amid --since today &&
    output_is 1 sh -c "cms status --json | jq \".events.bad | values\"" &&
    grep "the job.end event of .* is not fully applied: the database says: Data too long" "$STACK/log/stated-1.log" &&
    cms sql "DROP TRIGGER refuse"
'

test_expect_success 'with the database away, reads go on and events wait' '
    event job.start 9005 nodes=gpu1 && wait_until node_is gpu1 "up 9005" && kill_daemon mariadbd &&
    event job.end 9005 state=FAILED &&
    api "/v1/jobs?id=9005" >stale && grep "^{\"warning\"" stale && grep "\"RUNNING\".*\"stale\":true" stale &&
    api "/v1/jobs?id=9005&steps=1" | tail -n 1 | grep "^{\"error\":\"the database is away" &&
    resume_stack && wait_until jobs_give "9001 COMPLETED 9005 FAILED" "list(.id, .state)" -w gpu1
'

test_expect_success 'events that came while no mirror ran are applied when one starts' '
    kill_daemon stated-1 TERM && event job.start 9006 nodes=gpu1 && resume_stack && wait_until node_is gpu1 "up 9006"
'

test_expect_success 'a state may be a short code, a list may have blanks, and a typo is refused' '
    jobs_give "9005 9006" "list(.id)" -w gpu1 --state "f, Running" &&
    jobs_give "9010 9012" "sort_by(.id) | list(.id)" --user "absent, amid" --state TO &&
    test_expect_code 1 cms jobs --state OOM -u amid &&
    test_expect_code 2 cms jobs --state FAILED,CANCELED 2>err && grep "unknown job state .CANCELED" err &&
    test_expect_code 2 cms jobs --state "" 2>err && grep "a state is empty" err &&
    test_expect_code 2 cms jobs -u amid, 2>err && grep "a user is empty" err
'

test_expect_success 'sacct rows without times are refused' '
    printf "JobID|JobName|State|ExitCode\n9005|a|FAILED|3:0\n" >timeless &&
    test_expect_code 2 cms import timeless 2>err && grep "add Submit, Start and End" err && jobs_give 1 length 9005
'

test_expect_success 'a cancelled job frees its nodes, though no line tells its end' '
    now=$(cat "$CMS_CLOCK_FILE") && at() { date -u -d "$now seconds $1" +%FT%T.000; } &&
    cms import --format slurmctld - <<-END &&
	[$(at "2 hours ago")] sched: Allocate JobId=9020 NodeList=freed #CPUs=1 Partition=main
	[$(at "1 hour ago")] _slurm_rpc_kill_job: REQUEST_KILL_JOB JobId=9020 uid 500
	END
    jobs_give "9020 CANCELLED true" "list(.id, .state, .end_unknown)" -w freed --since "$(at "58 minutes ago" | cut -c-19)" &&
    jobs_give "" "list(.id)" -w freed --since "$(at "50 minutes ago" | cut -c-19)"
'

test_expect_success 'bad questions are refused with the cause' '
    api "/v1/jobs?since=soon" | grep "\"error\":\"since: " && api "/v1/jobs?nodes=n%5B" | grep "\"error\":\"nodes: " &&
    api "/v1/jobs?since=1h&since=2h" | grep "since. is given twice" &&
    api "/v1/sync?cursor=7" | grep "not a cursor"
'

test_expect_success 'a job that is queued again in the second of its start keeps its runs in order' '
    second=$(date -u -d "$(cat "$CMS_CLOCK_FILE") seconds" +%FT%TZ) && event job.start 777777 scheduler=slurm start=$second nodes=n1 state=RUNNING &&
    event job.requeue 777777 scheduler=slurm start=$second end=$second &&
    event job.submit 777777 scheduler=slurm submit=$second state=PENDING &&
    wait_until jobs_give "REQUEUED PENDING" "list(.state)" 777777
'

test_expect_success 'a late report that it waited makes no second run of a requeued job' '
    earlier=$(date -u -d "$second 1 second ago" +%FT%TZ) &&
    event job.requeue 777778 scheduler=slurm submit=$earlier start=$second end=$second &&
    event job.submit 777778 scheduler=slurm submit=$earlier state=PENDING user=late &&
    wait_until jobs_give "REQUEUED late" "list(.state, .user)" 777778 &&
    event job.submit 777778 scheduler=slurm submit=$second state=PENDING &&
    wait_until jobs_give "REQUEUED PENDING" "list(.state)" 777778
'

test_expect_success 'a poll that tells of a requeue and the new wait at once gives two runs' '
    jq -cn --arg time "$second" --arg earlier "$earlier" "{ time: \$time, job: \"777779\", message: \"polled\" } +
        ({ type: \"job.requeue\", fields: { scheduler: \"slurm\", start: \$earlier } },
         { type: \"job.submit\", fields: { scheduler: \"slurm\", submit: \$time, state: \"PENDING\" } })" |
        api /v1/log --data-binary @- && wait_until jobs_give "REQUEUED PENDING" "list(.state)" 777779
'

test_done
