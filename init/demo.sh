#!/bin/sh
# The end of "make run": starts the private stack, loads a sample once, and suggests commands.
#
#   init/demo.sh PATH_OF_CMS
set -eu

nodes='sample[01-16]'

shell_word() {
    case $1 in
    *[!A-Za-z0-9/._-]*) printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")" ;;
    *) printf %s "$1" ;;
    esac
}

# line SECONDS_AGO NODE PRIORITY PROGRAM MESSAGE
line() {
    printf '<%d>1 %s sample%02d %s - - - %s\n' "$3" "$(date -u -d "@$((now - $1))" +%FT%TZ)" "$2" "$4" "$5"
}

# A made-up quarter of an hour: a job starts on 16 nodes, a file server drops out, and two nodes have faults.
sample() {
    line 900 1 13 cms-sample "The hosts $nodes and their messages are a made-up sample from make run."
    for node in $(seq 16); do
        line $((880 - node)) "$node" 30 nhc "check_fs_mount passed in $((node * 37 % 90 + 4)) ms"
        line 840 "$node" 30 slurmd "launch task StepId=4127.0 request from UID:20017"
        line $((600 - node * 9)) "$node" 30 chronyd "Selected source 192.0.2.$((node % 3 + 1))"
        line 70 "$node" 30 slurmstepd "[4127.0] done with job"
    done
    for node in $(seq 3 12); do
        line $((420 - node % 3)) "$node" 3 kernel \
            "LustreError: scratch-OST0007: operation ost_write to node 192.0.2.57@o2ib failed: rc = -107"
        line $((300 - node)) "$node" 5 kernel "Lustre: scratch-OST0007: Connection restored"
    done
    line 200 14 3 kernel "Out of memory: Killed process 48102 (python3) anon-rss:251003412kB"
    line 85 7 2 kernel "NVRM: Xid (PCI:0000:c1:00): 79, GPU has fallen off the bus."
}

# Four nodes to a slot.
inventory() {
    echo name,cname,type,cpu_type,memory_mb
    for node in $(seq 16); do
        printf 'sample%02d,c0-0c0s%dn%d,compute,EPYC 7763,262144\n' "$node" $(((node - 1) / 4)) $(((node - 1) % 4))
    done
}

# The job, as sacct -P prints it.
accounting() {
    echo 'JobID|JobName|User|Account|State|ExitCode|Submit|Start|End|NodeList'
    printf '4127|ocean|u20017|geo|FAILED|1:0'
    for ago in 1200 840 70; do
        date -u -d "@$((now - ago))" +'|%FT%T' | tr -d '\n'
    done
    echo "|$nodes"
}

now=$(date +%s)
program=$(realpath "${1:?usage: init/demo.sh PATH_OF_CMS}")
report=$("$program" up)
printf '%s\n' "$report"

# If another configuration is in force, such as the system's, the sample must still go to the private stack.
config=$(printf '%s\n' "$report" | sed -n 's/^To use it: export CMS_CONFIG=//p')
command="$(shell_word "$program")${config:+ --config $config}"
cms() {
    eval "$command \"\$@\""
}

loaded=$(cms search --count --program cms-sample) || test $? = 1
if test "$loaded" = 0; then
    echo "Loading a made-up sample, from the hosts $nodes."
    inventory | cms node import -
    cms node set "$nodes" --state up >/dev/null
    accounting | cms import --tz UTC -
    cms node set sample07 --state drain --reason 'GPU has fallen off the bus' >/dev/null
    sample | sort -s -k 2,2 | cms import --format syslog -
fi

cat <<END

Try:
  $command nodes
  $command job 4127
  $command search --severity err
  $command search --nodeset LustreError
  $command sql 'SELECT program, SUM(count) FROM log GROUP BY program'

The stack runs until: $command down
END
