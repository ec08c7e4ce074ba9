#!/bin/sh
test_description='what a real Slurm job logs through the agent has its id, whatever its environment says'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/agent-lib.sh"
. "$SOURCE_DIR/tests/e2e/slurm-lib.sh"

# The agent believes only the daemons of root and of its own user, so it runs as Slurm does.
start_agent_as_slurm() {
    make_node n1 "kmsg = false;" && rm -r n1/root/proc && ln -s /proc n1/root/proc && chown "$SLURM_USER" n1 &&
        cp "$BUILD_DIR/bin/cms" "$BUILD_DIR/bin/cms-agent" "$SLURM_DIR/bin" &&
        start_slurm_daemon cms-agent --config "$PWD/n1/agent.conf" && wait_until test -S n1/agent.sock
}

test_expect_success 'a job cannot log as another' '
    start_stack && chmod 755 "$STACK" "$STACK/run" && start_slurm && start_agent_as_slurm &&
    id=$(submit "SLURM_JOB_ID=999 cms --config $PWD/n1/agent.conf log from the job") &&
    wait_until records_show .job "$id" "from the job"
'

test_done
