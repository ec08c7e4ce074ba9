#!/bin/sh
test_description='jobs of a real Slurm that are requeued, lose their node, or end while no mirror runs'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/slurm-lib.sh"

# runs_are ID 'STATE NODES, ...'
runs_are() {
    cms jobs "$1" --json >runs.json && output_is "$2" jq -rs 'map("\(.state) \(.nodes)") | join(", ")' runs.json
}

# Slurm makes a requeued job wait for two minutes. A restart within seconds can be killed with the first run.
hurry() {
    wait_until grep "Requeuing JobId=$1" "$SLURM_DIR/log/slurmctld.log" && in_slurm scontrol update "JobId=$1" StartTime=now+5
}

test_expect_success 'poll a Slurm and follow its files' '
    start_slurm && start_stack && poll_slurm && follow_slurm && cms down --dir "$STACK" && resume_stack &&
    wait_until output_is "n[1-3]" cms nodes --state up --nodeset
'

test_expect_success 'a requeued job has two runs, and the post-mortem is of the second' '
    job=$(submit "touch began; sleep 100" --nodelist=n1 --requeue) && wait_until test -e "$SLURM_DIR/out/began" &&
    wait_until runs_are $job "RUNNING n1" &&
    in_slurm scontrol requeue $job && wait_until runs_are $job "REQUEUED n1, PENDING null" &&
    hurry $job && wait_until 90 runs_are $job "REQUEUED n1, RUNNING n1" &&
    in_slurm scancel $job && wait_until runs_are $job "REQUEUED n1, CANCELLED n1" &&
    cms job $job >report && cat report && output_is 1 grep -c "ended: CANCELLED" report && ! grep requeued report
'

test_expect_success 'a suspended job keeps its run' '
    job=$(submit "sleep 100" --nodelist=n3) && wait_until runs_are $job "RUNNING n3" &&
    in_slurm scontrol suspend $job && wait_until runs_are $job "SUSPENDED n3" &&
    in_slurm scontrol resume $job && wait_until runs_are $job "RUNNING n3"
'

test_expect_success 'an end that came while no mirror ran is caught up with' '
    kill_daemon stated-1 && in_slurm scancel $job && resume_stack && wait_until runs_are $job "CANCELLED n3"
'

test_expect_success 'a node that goes down is the first failure of its job' '
    job=$(submit "sleep 100" --nodelist=n2 --no-requeue) && wait_until runs_are $job "RUNNING n2" &&
    in_slurm scontrol update NodeName=n2 State=DOWN Reason="no power" && wait_until runs_are $job "NODE_FAIL n2" &&
    wait_until sh -c "cms job $job >report && grep \"^First failure on n2\" report" && cat report &&
    tail -n 1 report | grep "no power" &&
    cms node history n2 >history && output_is 1 grep -c "no power" history
'

test_done
