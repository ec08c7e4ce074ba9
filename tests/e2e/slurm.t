#!/bin/sh
test_description='cms agrees with a real Slurm, by polling it and by following its files'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/slurm-lib.sh"

# job_is ID TEXT JQ: of each of its runs.
job_is() {
    output_is "$2" ask "/v1/jobs?id=$1" "$3"
}

ask() {
    api "$1" | jq -r "$2"
}

node_is() {
    output_is "$2" ask "/v1/nodes?nodes=$1" '[.state, .reason // empty] | join(" ")'
}

slurms_view() {
    TZ=UTC scontrol --oneliner show job "$1" | tail -n 1 |
        sed -E 's/.* UserId=([^(]*).* JobState=([A-Z]*) .* ExitCode=([0-9]*):.* SubmitTime=([^ ]*) .* StartTime=([^ ]*) EndTime=([^ ]*) .* NodeList=([^ ]*) BatchHost=([^ ]*) .*/\1 \2 \3 \4 \5 \6 \7 \8/'
}

agrees_on() {
    job_is "$1" "$(slurms_view "$1")" \
        '"\(.user) \(.state) \(.exit_code) \(.submit[:19]) \(.start[:19]) \(.end[:19]) \(.nodes) \(.exec_host)"'
}

mirror_status() {
    curl -sS --unix-socket "$STACK/run/stated-1.sock" http://cms/v1/status | jq -r "$1"
}

has_polled() {
    test "$(mirror_status .slurm.polls)" -ge "$1"
}

has_problem() {
    mirror_status '.problems[]' | grep -q "$1"
}

restart_mirror() {
    kill_daemon stated-1 "$1" && resume_stack
}

test_expect_success 'polling alone finds the nodes, and since when one has been drained' '
    start_slurm && in_slurm scontrol update NodeName=n3 State=DRAIN Reason=earlier &&
    drained=$(TZ=UTC scontrol show node n3 | sed -n "s/.*Reason=earlier .*@\(.*\)]/\1/p") &&
    start_stack && poll_slurm && restart_mirror TERM &&
    wait_until output_is "${drained}.000000Z" ask "/v1/nodes?state=drain" .since &&
    in_slurm scontrol update NodeName=n3 State=RESUME &&
    wait_until output_is "n[1-3]" cms nodes --state up --nodeset &&
    cms status >out && grep "slurm  *polls [1-9]" out && grep "lease  *events" out
'

test_expect_success 'and jobs that wait, run, succeed and fail' '
    forged=$(printf "x UserId=root(0) JobState=TIMEOUT|\n99|FAILED|") &&
    good=$(submit true --nodelist=n[1-2] --job-name="$forged") &&
    bad=$(submit "exit 3" --nodelist=n3) &&
    long=$(submit "sleep 600" --nodelist=n1) &&
    held=$(submit true --hold) &&
    wait_until job_is $good COMPLETED .state && wait_until job_is $bad "FAILED 3" "\"\(.state) \(.exit_code)\"" &&
    wait_until job_is $long RUNNING .state && wait_until job_is $held PENDING .state &&
    agrees_on $good && agrees_on $bad && job_is $good "$forged" .name && job_is 99 "" .id
'

test_expect_success 'a node shows the job that runs on it' '
    output_is "n1 $long" ask /v1/nodes "select(.jobs != []) | [.name] + .jobs | join(\" \")"
'

test_expect_success 'a restart of the mirror repeats no event' '
    events=$(cms search --count --source scheduler) && restart_mirror KILL && wait_until has_polled 3 &&
    count_is "$events" --source scheduler
'

test_expect_success 'the files, followed too, add no second run' '
    follow_slurm && reload_manager &&
    wait_until count_is 1 --job $bad --type job.end JobState=FAILED &&
    wait_until count_is 1 --type job.end "JobId=$bad WEXITSTATUS 3" &&
    polls=$(mirror_status .slurm.polls) && wait_until has_polled $((polls + 2)) &&
    agrees_on $good && agrees_on $bad && output_is 4 cms sql "SELECT COUNT(*) FROM jobs" &&
    job_is 99 "" .id && job_is $long RUNNING .state
'

test_expect_success 'the post-mortem shows an OOM kill on its node, and nothing of the neighbour' '
    cms log -w n1 -t kernel -p kern.err "Out of memory: Killed process 4711 (ours) total-vm:100kB, anon-rss:90kB" &&
    cms log -w n2 -t kernel -p kern.err "Out of memory: Killed process 4712 (theirs) total-vm:100kB, anon-rss:90kB" &&
    in_slurm scancel $long $held &&
    wait_until job_is $long CANCELLED .state && wait_until agrees_on $long &&
    cms job $long >report && grep "4711 (ours)" report && ! grep theirs report &&
    output_is "[]" ask "/v1/nodes?nodes=n1" ".jobs | tojson"
'

test_expect_success 'a job that was cancelled while it waited has no start' '
    wait_until job_is $held "CANCELLED null null" "\"\(.state) \(.start) \(.nodes)\""
'

test_expect_success 'the tasks of an array are jobs of their own' '
    array=$(submit true --array=1-2) &&
    wait_until output_is "${array}_1 ${array}_2" cms sql \
        "SELECT GROUP_CONCAT(array_id ORDER BY array_id SEPARATOR \" \") FROM jobs WHERE array_id IS NOT NULL AND state = \"COMPLETED\"" &&
    output_is 6 cms sql "SELECT COUNT(*) FROM jobs"
'

test_expect_success 'a node is drained and resumed' '
    in_slurm scontrol update NodeName=n2 State=DRAIN Reason="bad dimm Slot=3" &&
    wait_until node_is n2 "drain bad dimm Slot=3" && node_is n1 up &&
    in_slurm scontrol update NodeName=n2 State=RESUME && wait_until node_is n2 up
'

test_expect_success 'a reservation is made and removed, and its name is used again' '
    reserve="scontrol create reservation ReservationName=work Duration=10 Users=$SLURM_USER" &&
    in_slurm $reserve StartTime=now "Nodes=n[2-3]" Flags=MAINT,IGNORE_JOBS &&
    wait_until output_is "work ACTIVE n[2-3] $SLURM_USER MAINT" ask /v1/reservations \
        "\"\(.name) \(.state) \(.nodes) \(.users) \(.flags[:5])\"" &&
    wait_until output_is "n[2-3]" cms nodes --state maint --nodeset &&
    in_slurm scontrol delete ReservationName=work && in_slurm $reserve StartTime=now+1hour Nodes=n1 &&
    wait_until output_is "n[1-3]" cms nodes --state up --nodeset &&
    wait_until output_is "$(printf "ENDED\tn[2-3]\nINACTIVE\tn1")" cms sql "SELECT state, nodes FROM reservations ORDER BY start"
'

test_expect_success 'Slurm being down is a problem in the status, and changes nothing' '
    end_slurm_jobs && cms jobs --json >before && stop_slurmctld &&
    wait_until has_problem "Slurm cannot be polled" &&
    output_is "n[1-3]" cms nodes --state up --nodeset &&
    output_is "$(jq -r .state before)" ask /v1/jobs .state
'

test_done
