#!/bin/sh
test_description='drains reach a real Slurm, and what a person did there stays'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/slurm-lib.sh"

# rule_says NODE REASON: as a rule's action would.
rule_says() {
    jq -n --arg nodes "$1" --arg reason "$2" '{$nodes, $reason, state: "drain", source: "trigger:t"}' |
        api /v1/node/set --fail --data-binary @-
}

mirror_count() {
    curl -sS --unix-socket "$STACK/run/stated-1.sock" http://cms/v1/status | jq -r "$1"
}

has_reached() {
    test "$(mirror_count "$1")" -ge "$2"
}

# Waits until that count has risen twice, so that a whole round lies in between.
await_round() {
    wait_until has_reached "$1" $(($(mirror_count "$1") + 2))
}

test_expect_success 'without the setting, a drain stays in cms' '
    start_slurm && start_stack && poll_slurm && follow_slurm && reload_manager &&
    kill_daemon stated-1 TERM && resume_stack && wait_until output_is "n[1-3]" cms nodes --state up --nodeset &&
    cms node set "n[1-2]" --state maint --reason "new DIMMs" && await_round .slurm.polls && in_slurm_is n1 "idle none"
'

test_expect_success 'with it, Slurm drains, and its echo is no opinion' '
    drain_in_slurm && kill_daemon stated-1 TERM && resume_stack &&
    wait_until in_slurm_is "n[1-2]" "drained new DIMMs (cms admin)" &&
    wait_until count_is 2 --type node.scheduler --field state=drain --field scheduler_state=DRAINED &&
    await_round .slurm.polls && kept_out_by n1 admin
'

test_expect_success 'a drain set in cms holds against a resume in Slurm, and ends when it is cleared' '
    in_slurm scontrol update NodeName=n1 State=RESUME && wait_until has_reached .slurm_drain.drained 3 &&
    kept_out_by n1 admin &&
    cms node clear "n[1-2]" && wait_until in_slurm_is "n[1-2]" "idle none" &&
    await_round .slurm.polls && count_is 0 --source state --field opinion_source=scheduler --field opinion=drain
'

test_expect_success 'any reason arrives as text, and is still ours after a crash' '
    rule_says n3 "$(printf "\"a\nNodeName=n1 State=RESUME Comment=\$(id) é [x@1] \033")" &&
    wait_until in_slurm_is n3 "drained a NodeName:n1 State:RESUME Comment:\$(id) é [x@1] \\x1b (cms trigger:t)" &&
    kill_daemon stated-1 && resume_stack && cms node clear n3 --source trigger:t &&
    wait_until in_slurm_is n3 "idle none"
'

test_expect_success 'a drain set with scontrol, before or after ours, is neither reworded nor lifted' '
    in_slurm scontrol update NodeName=n1 State=DRAIN Reason="mine" && rule_says "n[1-2]" "theirs" &&
    wait_until in_slurm_is n2 "drained theirs (cms trigger:t)" &&
    in_slurm scontrol update NodeName=n2 State=DRAIN Reason="mine" && await_round .slurm_drain.passes &&
    passes=$(mirror_count .slurm_drain.passes) && cms node clear "n[1-2]" --source trigger:t &&
    wait_until output_is 0 cms sql "SELECT COUNT(*) FROM slurm_drain" &&
    wait_until has_reached .slurm_drain.passes $((passes + 1)) &&
    in_slurm_is "n[1-2]" "drained mine" && wait_until kept_out_by n2 scheduler
'

test_expect_success "a resume in Slurm ends a rule's drain for good" '
    rule_says n3 again && wait_until in_slurm_is n3 "drained again (cms trigger:t)" && await_round .slurm_drain.passes &&
    in_slurm scontrol update NodeName=n3 State=RESUME && wait_until kept_out_by n3 "" &&
    wait_until in_slurm_is n3 "idle none" && cms node history n3 | grep "resumed in Slurm"
'

has_problem() {
    mirror_count '.problems[]' | grep -q "drains do not reach Slurm"
}

test_expect_success 'a drain waits for a Slurm that is away, and the status says so' '
    stop_slurmctld && rule_says n3 later && wait_until has_problem &&
    start_slurmctld && wait_until in_slurm_is n3 "drained later (cms trigger:t)"
'

test_done
