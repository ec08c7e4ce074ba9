#!/bin/sh
test_description='scheduler, kernel and hardware lines become events, by every way in'
. "$(dirname "$0")/lib.sh"

SCHEDULER=$SHARED_DATA/scheduler
XDMOD_COLUMNS=jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,end,elapsed
XDMOD_COLUMNS=$XDMOD_COLUMNS,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,nodelist,jobname

# tally JQ_PATH [FILTER]...: the values among the matching events, as "COUNT VALUE, ...".
tally() {
    tally_path=$1 && shift &&
        cms export "$@" | jq -r "select(.type) | $tally_path // empty" | LC_ALL=C sort | uniq -c |
        awk '{ $1 = $1; printf "%s%s", separator, $0; separator = ", " }'
}

# file_gives FILE JQ_PATH TALLY [OPTION]...: imports the file with its own name as the host.
file_gives() {
    given_file=$1 given_path=$2 given_tally=$3 && shift 3 &&
        cms import --tz UTC -w "${given_file##*/}" "$@" "$given_file" &&
        output_is "$given_tally" tally "$given_path" -w "${given_file##*/}"
}

kernel_file_gives() {
    file_gives "$SHARED_DATA/monitors/kernel/$1" '[.type, (.fields | .xid, .pid, .process, .cause | values)] | join(" ")' "$2"
}

send_syslog() {
    logger --tcp --server 127.0.0.1 --port "$SYSLOG_PORT" "$@"
}

test_expect_success 'start a stack with recognisers of its own and a followed sacct file' '
    start_stack && echo "recognisers = ();" >stack/site.conf &&
    edit_config "{ print } /^logmgr = / { print ENVIRON[\"A\"] }" "recognisers = [ \"site.conf\" ];" &&
    add_input "type = \"file\"; glob = \"$HOME/followed.txt\"; format = \"sacct\"; timezone = \"+02:00\";" &&
    add_input "type = \"file\"; glob = \"$HOME/bare.txt\"; format = \"sacct\"; columns = \"user,jobid\";" &&
    add_input "type = \"file\"; glob = \"$HOME/nid*.log\";" &&
    reload_manager
'

test_expect_success SHARED_DATA 'kernel logs give one event an incident' '
    kernel_file_gives hung-task.log "1 kernel.hung_task docker" &&
    kernel_file_gives kmsg.log "" &&
    kernel_file_gives mce-fatal.log "1 cpu.mce, 1 kernel.panic" &&
    kernel_file_gives oom-cgroup.log "1 kernel.oom 3902942 php-fpm" &&
    kernel_file_gives oom-rhel7.log "1 kernel.oom 6576 mysqld" &&
    kernel_file_gives oops-divide-error.log "1 kernel.oops divide error" &&
    kernel_file_gives oops-null-pointer.log "1 kernel.oops NULL pointer dereference, 1 kernel.oops_report" &&
    kernel_file_gives xid-119.log "5 gpu.xid 119" &&
    kernel_file_gives xid-decode-iso.log "16 gpu.xid 13, 1 gpu.xid 43, 2 kernel.oom 123 httpd" &&
    file_gives "$SHARED_DATA/monitors/lustre/kernel-messages.log" .type "3 lustre.eviction"
'

test_expect_success SHARED_DATA 'an ordinary log has no event but its boot' '
    cms import --year 2005 --tz UTC "$SHARED_DATA/loghub/Linux_2k.log" && count_is 2000 -w combo &&
    output_is "1 kernel.boot 2.6.5-1.358" tally ".type + \" \" + .fields.version" -w combo
'

test_expect_success SHARED_DATA 'sacct output gives its jobs, with a header or with --columns' '
    file_gives "$SCHEDULER/slurm/sacct-cirrus.txt" "if .fields.step then \"step\" else .fields.state end" \
        "3 CANCELLED, 16 COMPLETED, 10 FAILED, 43 RUNNING, 207 step" &&
    file_gives "$SCHEDULER/slurm/sacct-xdmod.txt.gz" .fields.state \
        "243 CANCELLED, 2324 COMPLETED, 1717 FAILED, 1 TIMEOUT" --columns "$XDMOD_COLUMNS"
'

test_expect_success SHARED_DATA 'the logs of Slurm give its jobs, reservation and drain' '
    file_gives "$SCHEDULER/slurm/jobcomp-filetxt.log" ".job + \"=\" + .fields.array_id" "1 68=40_27, 1 69=40_28, 1 70=40_29" &&
    file_gives "$SCHEDULER/slurm-22.05/jobcomp.txt" .fields.state "2 CANCELLED, 3 COMPLETED, 1 FAILED, 1 TIMEOUT" &&
    count_is 1 --field "name=fail with space=x" --field exit_code=3 --source scheduler -t jobcomp &&
    file_gives "$SCHEDULER/slurm-22.05/slurmctld.log" .type \
        "5 job.end, 6 job.start, 6 job.submit, 2 job.update, 4 node.scheduler, 1 reservation.end, 1 reservation.start" &&
    count_is 57 -w slurmctld.log -t slurmctld --source scheduler &&
    count_is 1 --field "reason=bad dimm slot=3" --field "scheduler_state=DRAINED\$"
'

test_expect_success SHARED_DATA 'PBS and Torque accounting give their runs' '
    file_gives "$SCHEDULER/pbs/pbspro-casper.acct" .type "4 job.end, 1 job.requeue, 5 job.start, 8 job.submit" &&
    output_is "1 4215033 -1, 1 4215034 0, 1 4215065 0, 1 4215265 0" \
        tally ".job + \" \" + .fields.exit_code" -w pbspro-casper.acct --type job.end &&
    file_gives "$SCHEDULER/pbs/torque-pbs-variants.acct" .fields.state "6 COMPLETED, 2 FAILED, 1 TIMEOUT" &&
    count_is 2 --field "nodes=i02n[30-33]"
'

test_expect_success SHARED_DATA 'the files of a Cray give applications and hardware errors' '
    cms import --tz UTC "$SCHEDULER/cray/alps-aprun-apsys.log" "$SCHEDULER/cray/hwerr.log" &&
    output_is "2 cray.aprun_error, 8 job.end, 8 job.start" tally .type -t aprun -t apsys --source scheduler &&
    output_is "1 21701310 137" tally ".job + \" \" + .fields.exit_code" -t apsys --field state=FAILED &&
    cms export -t aprun | jq -r ".fields.nodes // empty" >lists &&
    output_is 231 sh -c "xargs -n 1 nodeset -c <lists | jq -s add" &&
    output_is "20 c0-0c1s8a0n0 cray.hwerr" tally ".host + \" \" + .type" --source hardware
'

test_expect_success 'a header holds for all parts of a large import' '
    { echo "JobName|JobID|Padding" && seq -f "large|%.0f|$(printf "%01000d" 0)" 100001 102500; } >large &&
    cms import -w large large && count_is 2500 --field name=large
'

test_expect_success 'an import answers with its events, and a cursor just after them' '
    printf "%s\n" "JobID|State|End" "31|FAILED|2026-01-05T10:00:00" "no row" >part &&
    api /v1/import --data-binary @part >answer &&
    output_is "2 1 1 sacct" jq -r "[.accepted, .unparsed, .events, .format] | join(\" \")" answer &&
    cms log next-line && jq -r .cursor answer >cursor &&
    api "/v1/tail?source=app&source=scheduler&cursor=$(cat cursor)&until=@$(($(date +%s) + 2))" >followed &&
    output_is next-line jq -r ".message // empty" followed
'

test_expect_success 'bad columns, a missing header or unreadable times store nothing' '
    echo "31|FAILED" | test_expect_code 2 cms import -w refused --format sacct - 2>err &&
    grep "no header with JobID" err &&
    printf "%s\n" "JobID|End" "31|Ystday 10:00" | test_expect_code 2 cms import -w refused - 2>err &&
    grep "unset SLURM_TIME_FORMAT" err &&
    test_expect_code 2 cms import -w refused --columns user,state part 2>err &&
    grep "JobID or JobIDRaw must be among them" err && count_is 0 -w refused
'

test_expect_success 'a followed file keeps its header over a restart' '
    printf "%s\n" "End|User|JobID" "2026-01-05T10:00:00|before|41" >followed.txt && echo "bare|43" >bare.txt &&
    wait_until count_is 1 --field user=before && wait_until count_is 1 --field user=bare && restart_manager &&
    echo "2026-01-05T11:00:00|after|42" >>followed.txt &&
    wait_until output_is "1 42 2026-01-05T09:00:00.000000Z" tally ".job + \" \" + .time" --field user=after
'

test_expect_success 'syslog and consoles give events too, and keep their source and message' '
    send_syslog -t kernel "[   12.300000] NVRM: Xid (PCI:0000:3b:00): 48, DBE" &&
    send_syslog -t slurmctld "Time limit exhausted for JobId=51" &&
    printf "[ 9.100000] Kernel panic - not syncing: test\r\n" >nid00017.log &&
    wait_until output_is "1 syslog false [ 12.300000] NVRM: Xid (PCI:0000:3b:00): 48, DBE" \
        tally "[.source, .trusted, .message] | join(\" \")" --field xid=48 &&
    wait_until output_is "1 syslog job.end" tally ".source + \" \" + .type" JobId=51 &&
    wait_until output_is "1 console kernel.panic true" tally "[.source, .type, .fields.failure] | join(\" \")" -w nid00017
'

test_expect_success 'a reload takes up the recognisers of a site' '
    cat >stack/site.conf <<-"EOF" &&
	recognisers = ( { name = "fan"; type = "site.fan"; text = " stopped"; regex = "fan (?<fan>\\d+)";
	                  examples = [ "fan 1 stopped" ]; } );
	EOF
    reload_manager && send_syslog "fan 3 stopped" && wait_until count_is 1 --type site.fan --field fan=3
'

test_expect_success 'a failing example is named by --check, and a reload keeps the old recognisers' '
    sed -i "s/fan 1/pump 1/" stack/site.conf &&
    test_must_fail cms-logmgrd --check --config "$CMS_CONFIG" 2>err &&
    grep "site.conf:2: recogniser .fan. misses its example" err &&
    reload_manager && status_is .ok false && cms log "fan 4 stopped" && count_is 2 --type site.fan &&
    rm stack/site.conf && test_must_fail cms-logmgrd --check --config "$CMS_CONFIG" 2>err &&
    grep "cms.conf:[0-9]*: .*site.conf: No such file" err
'

test_done
