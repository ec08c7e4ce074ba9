# shellcheck shell=sh
# slurm-lib.sh - a private Slurm on loopback, with the nodes n1, n2 and n3. Source it after lib.sh.
#
# Without Slurm it skips the whole test. After start_slurm: SLURM_DIR, SLURM_USER, and Slurm's commands in PATH.
# Slurm never runs as root: for root it runs as nobody, and in_slurm runs a command as that user.

slurm_root=$BUILD_DIR/slurm/root
test -x "$slurm_root/usr/sbin/slurmd-wlm" || slurm_root=
# Its daemons listen on the address of this machine's name.
if ! test -x "$slurm_root/usr/sbin/slurmd-wlm" || ! test -x "$slurm_root/usr/sbin/slurmctld-wlm" ||
    ! getent ahostsv4 "$(uname -n)" | head -n 1 | grep -q '^127\.0\.0\.1 '; then
    skip_all='needs Slurm (init/install-deps.sh test), and a host name that resolves to 127.0.0.1'
    test_done
fi

SLURM_USER=$(id -un) slurm_setpriv=
if test "$(id -u)" = 0; then
    SLURM_USER=nobody slurm_setpriv='setpriv --reuid=nobody --regid=nogroup --clear-groups'
fi

in_slurm() {
    (cd "$SLURM_DIR/out" && exec $slurm_setpriv "$@")
}

write_slurm_conf() {
    cat <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmUser=$SLURM_USER
SlurmdUser=$SLURM_USER
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
MessageTimeout=5
StateSaveLocation=$SLURM_DIR/state
SlurmdSpoolDir=$SLURM_DIR/spool/%n
SlurmctldPidFile=$SLURM_DIR/slurmctld.pid
SlurmdPidFile=$SLURM_DIR/slurmd-%n.pid
SlurmdLogFile=$SLURM_DIR/log/slurmd-%n.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
ReturnToService=2
KillWait=2
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PartitionName=main Nodes=ALL Default=YES State=UP
END
    sed "s|/var/log/slurm|$SLURM_DIR/log|" "$SOURCE_DIR/init/slurm.conf"
    for node in n1 n2 n3; do
        echo "NodeName=$node NodeHostname=localhost NodeAddr=127.0.0.1 Port=$(free_port) CPUs=8 RealMemory=1000"
    done
}

# The programs are copied, since nobody may be unable to reach the build folder.
prepare_slurm() {
    SLURM_DIR=$PWD/slurm && SLURM_CONF=$SLURM_DIR/slurm.conf && PATH=$SLURM_DIR/bin:$PATH &&
        export SLURM_DIR SLURM_CONF SLURM_USER &&
        mkdir -p "$SLURM_DIR/bin" "$SLURM_DIR/state" "$SLURM_DIR/spool" "$SLURM_DIR/log" "$SLURM_DIR/out" &&
        (cd "$slurm_root/usr/bin" && cp sbatch scancel scontrol sinfo squeue "$SLURM_DIR/bin") &&
        cp "$slurm_root"/usr/sbin/slurm*-wlm "$SLURM_DIR/bin" &&
        write_slurm_conf >"$SLURM_CONF" && chown -R "$SLURM_USER" "$SLURM_DIR"
}

# shellcheck disable=SC2086 # slurm_setpriv is several words, or none
start_slurm_daemon() {
    in_background $slurm_setpriv "$@" >>slurm-daemons.log 2>&1
}

start_slurmctld() {
    start_slurm_daemon slurmctld-wlm -D && slurmctld_pid=$!
}

stop_slurmctld() {
    kill "$slurmctld_pid" && wait_until is_gone "$slurmctld_pid"
}

start_slurm() {
    prepare_slurm && start_slurmctld || return
    for node in n1 n2 n3; do
        start_slurm_daemon slurmd-wlm -D -N $node -d "$SLURM_DIR/bin/slurmstepd-wlm" || return
    done
    wait_until output_is 3 sinfo --noheader --states=idle --responding --format=%D
}

end_slurm_jobs() {
    in_slurm scancel --user="$SLURM_USER" && wait_until output_is '' squeue --noheader
}

# What runs a job is not our child, and would outlive the daemons. So call end_slurm_jobs before stop_slurmctld.
finish_slurm() {
    slurm_exit_status=$?
    test -z "$slurmctld_pid" || is_gone "$slurmctld_pid" || end_slurm_jobs
    # The step of a job that lost its node may still be there, and would try to report for good.
    test -z "$slurmctld_pid" || find /proc/[0-9]*/exe -maxdepth 0 -lname "$SLURM_DIR/bin/slurmstepd-wlm" 2>/dev/null |
        cut -d / -f 3 | xargs -r kill -s KILL
    (exit "$slurm_exit_status")
    finish
}
slurmctld_pid=
trap finish_slurm EXIT

# submit SCRIPT [SBATCH_OPTION]...: prints the job's id.
submit() {
    job_script=$1 && shift
    in_slurm sbatch --parsable --mem=1 --wrap "$job_script" "$@"
}

# Makes the stack poll this Slurm, once its mirrors are restarted.
poll_slurm() {
    edit_config '{ print } /^stated = \{$/ { print "  slurm = { " ENVIRON["A"] " };"; found = 1 }
        END { exit !found }' "poll = \"200ms\"; bin_dir = \"$SLURM_DIR/bin\"; conf = \"$SLURM_CONF\";"
}

# Makes the stack follow this Slurm's files by the shipped snippet, once its manager is reloaded.
follow_slurm() {
    edit_config '{ print } /^ *inputs = \($/ { print ENVIRON["A"]; found = 1 } END { exit !found }' \
        "$(sed "s|/var/log/slurm|$SLURM_DIR/log|" "$SOURCE_DIR/init/slurm-inputs.conf")"
}

# After poll_slurm: makes drains reach this Slurm, once the mirrors are restarted.
drain_in_slurm() {
    edit_config '{ sub(/slurm = \{/, "& drain = true;"); print }'
}

# in_slurm_is NODES 'STATE REASON'. After a resume, Slurm stars a node until its next ping.
in_slurm_is() {
    output_is "$2" slurms_states "$1"
}

slurms_states() {
    sinfo --noheader --nodes="$1" --format='%T %E' | sed 's/^\([a-z]*\)\*/\1/' | uniq
}

# kept_out_by NODE SOURCES: those whose opinion of it is drain or worse.
kept_out_by() {
    output_is "$2" sources_against "$1"
}

sources_against() {
    cms node show "$1" --json | jq -r '[.opinions[] | select(.state | IN("drain", "down", "maint")).source] | join(" ")'
}
