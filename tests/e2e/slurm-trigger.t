#!/bin/sh
test_description='the shipped rule drains a node of a real Slurm for a lost GPU, and only on a trusted line'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/slurm-lib.sh"

XID='NVRM: Xid (PCI:0000:3b:00): 79, pid=5120, GPU has fallen off the bus.'
DRAINED="drained $XID (cms trigger:gpu-lost)"

# kernel_says NODE PORT
kernel_says() {
    echo "<2>1 - $1 kernel - - - $XID" | python3 "$SOURCE_DIR/tests/e2e/send.py" tcp "$2"
}

fired_for() {
    output_is "$1" cms search --type trigger.fired --nodeset
}

test_expect_success 'the rule is switched on as its file says' '
    sed -e "s/enabled = false/enabled = true/" -e "s/{ mail = \"root\";/& enabled = false;/" \
        "$SOURCE_DIR/triggers/rules/gpu.conf" >gpu.conf &&
    start_slurm && start_stack && poll_slurm && drain_in_slurm && follow_slurm &&
    TRUSTED_PORT=$(free_port) && add_input "type = \"tcp\"; port = $TRUSTED_PORT; trusted = true;" &&
    echo "max_nodes_out = 3;" >>gpu.conf && cms down && cms up --triggers gpu.conf &&
    wait_until output_is "n[1-3]" cms nodes --state up --nodeset
'

test_expect_success 'a trusted line drains its node once, with the line as the reason; a forged or imported one does not' '
    kernel_says n2 "$SYSLOG_PORT" && wait_until count_is 1 -w n2 --type gpu.xid --untrusted &&
    echo "$(date +"%b %e %T") n3 kernel: $XID" | cms import - && count_is 1 -w n3 --type gpu.xid &&
    kernel_says n1 "$TRUSTED_PORT" && kernel_says n1 "$TRUSTED_PORT" &&
    wait_until in_slurm_is n1 "$DRAINED" && wait_until fired_for n1 && in_slurm_is "n[2-3]" "idle none" &&
    cms trigger list | grep "1 ignored as untrusted" &&
    kept_out_by n1 trigger:gpu-lost && cms node history n1 --json | jq -r .evidence | grep -F "$XID"
'

test_expect_success 'the drains that people set outlast those of the rule' '
    in_slurm scontrol update NodeName=n2 State=DRAIN Reason="$XID" && cms node set n3 --state drain --reason mine &&
    kernel_says n2 "$TRUSTED_PORT" && kernel_says n3 "$TRUSTED_PORT" &&
    wait_until count_is 3 --type trigger.action --field result=ok &&
    cms node clear "n[1-3]" --source trigger:gpu-lost && wait_until in_slurm_is n1 "idle none" &&
    in_slurm_is n2 "drained $XID" && in_slurm_is n3 "drained mine (cms admin)"
'

test_expect_success "neither the repeat nor Slurm's quoting of the line fired the rule" '
    wait_until count_is 2 --program slurmctld "reason set to: $XID" && count_is 3 --type trigger.fired &&
    fired_for "n[1-3]"
'

test_done
