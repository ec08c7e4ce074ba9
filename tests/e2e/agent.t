#!/bin/sh
test_description='cms-agent reports its node, passes records on and runs its own actions'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/agent-lib.sh"
. "$SOURCE_DIR/tests/e2e/triggerd-lib.sh"

ACTIONS='actions = (
  { name = "say"; exec = [ "/bin/sh", "-c", "echo hello; echo $CMS_BY $CMS_CAUSE >>'$PWD'/$CMS_NODE/said" ]; },
  { name = "fail"; exec = [ "/bin/sh", "-c", "echo broken >&2; exit 3" ]; },
  { name = "slow"; exec = [ "/bin/sleep", "60" ]; timeout = "200ms"; },
  { name = "twice"; exec = "/bin/true"; limit = { count = 2; within = "1h"; }; },
  { name = "fatal"; exec = [ "/bin/sh", "-c", "kill -s KILL $PPID" ]; },
  { name = "mend"; exec = [ "/bin/true" ]; on = "probe"; remote = false; } );'

add_hardware() {
    gpu=n1/root/sys/bus/pci/devices/0000:07:00.0 console=n1/root/sys/bus/pci/devices/0000:02:00.0
    mkdir -p "$gpu" "$console" n1/root/proc/driver/nvidia/gpus/0000:07:00.0 &&
        echo 0x030200 >"$gpu/class" && echo 0x10de >"$gpu/vendor" && echo 0x20b0 >"$gpu/device" &&
        echo 0x030000 >"$console/class" && echo 0x1a03 >"$console/vendor" && echo 0x2000 >"$console/device" &&
        printf 'Model: \t\t NVIDIA A100\nIRQ: 9\n' >n1/root/proc/driver/nvidia/gpus/0000:07:00.0/information &&
        printf 'processor\t: %s\nmodel name\t: EPYC 7763\nphysical id\t: %s\n\n' 0 0 1 0 2 1 >n1/root/proc/cpuinfo &&
        echo 'MemTotal:       2097152 kB' >n1/root/proc/meminfo && echo 6.1.0-test >n1/root/proc/sys/kernel/osrelease
}

# log_as USER CGROUP ARGUMENT...: cms log on n1, from a process that seems to be in that cgroup.
log_as() {
    log_uid=$(id -u "$1") log_cgroup=$2 && shift 2
    # shellcheck disable=SC2016
    setpriv --reuid="$log_uid" sh -c 'mkdir n1/root/proc/$$ && cp /proc/$$/status /proc/$$/environ n1/root/proc/$$ &&
        echo "$0" >n1/root/proc/$$/cgroup && exec ./cms --config n1/agent.conf log "$@"' "$log_cgroup" "$@"
}

test_expect_success 'agents add their nodes, which are up and have an inventory' '
    start_beating_stack "interval = \"200ms\"; suspect_after = \"3s\"; down_after = \"4s\";" &&
    make_node n1 "$ACTIONS" && make_node n2 "$ACTIONS" && add_hardware && start_agent n1 &&
    echo 90 >ahead && CMS_CLOCK_FILE=$PWD/ahead && export CMS_CLOCK_FILE && start_agent n2 && unset CMS_CLOCK_FILE &&
    wait_until nodes_show "n[1-2]" "[.state, .source] | join(\"/\")" up/agent &&
    nodes_show n1 ".attrs | [.cpu_type, .cpus, .sockets, .memory_mb, .gpus, .gpu_type, .kernel, .boot_id] | join(\"/\")" \
        "EPYC 7763/3/2/2048/1/NVIDIA A100/6.1.0-test/boot-1" &&
    wait_until nodes_show "n[1-2]" ".attrs.clock_offset_ms | tonumber / 10000 | round" "0 9" &&
    wait_until status_is .agents 2
'

test_expect_success 'an operator gets a result for each node, and each run is recorded' '
    output_is "$(printf "n[1-2]: ok\n  hello")" cms node run "n[1-2]" say --reason "\$(touch owned)" &&
    output_is "$(id -un) \$(touch owned)" cat n1/said && ! test -e owned &&
    test_expect_code 2 cms node run n1 fail --json >out &&
    output_is "false 3 broken" jq -j "\"\(.ok) \(.result.exit_code) \(.result.errors)\"" out &&
    test_expect_code 2 cms node run n1 slow && test_expect_code 2 cms node run n1 /bin/true >out &&
    grep "names no action" out && test_expect_code 2 cms node run n1 mend >out && grep "only a reflex" out &&
    test_expect_code 2 cms node run n1,n99 say 2>err && grep n99 err &&
    wait_until records_show .fields.outcome "done failed timeout refused refused" -w n1 --type agent.action
'

test_expect_success 'heartbeats change nothing while all is well' '
    cms node history "n[1-2]" --json >before && cms node ping "n[1-2]" && cms node ping "n[1-2]" &&
    cms node history "n[1-2]" --json >after && test_cmp before after && count_is 0 --source state
'

test_expect_success 'a failing check becomes its opinion and runs the reflex, and the node recovers' '
    set_health n1 2 && wait_until nodes_show n1 ".state != \"up\" and (.reason | test(\"probe.*code 2\"))" true &&
    wait_until records_show "[.fields.by, .fields.outcome] | join(\"/\")" reflex/done --type agent.action \
        --field action=mend --field by=reflex &&
    set_health n1 0 && wait_until nodes_show n1 .state up
'

test_expect_success 'a trigger asks for an action, but not on a forged line' '
    write_rules agent <<-\END &&
	triggers = ( { name = "stuck"; match = { text = "is stuck"; }; actions = ( { agent = "say"; } ); } );
	END
    start_triggerd && catch_up &&
    echo "<13>Dec 24 07:26:24 n2 x: it is stuck" | python3 -c "
import os, socket, sys
socket.create_connection((\"127.0.0.1\", int(os.environ[\"SYSLOG_PORT\"]))).sendall(sys.stdin.buffer.read())" &&
    wait_until count_is 1 "it is stuck" && echo "3,0,5000,-;lnet is stuck" >>n2/root/dev/kmsg &&
    wait_until results_are stuck ok && catch_up && fired_is stuck 1 && grep "stuck: lnet is stuck" n2/said &&
    wait_until records_show .fields.trigger_depth 1 --type agent.action --field trigger=stuck && kill_triggerd
'

test_expect_success 'the local socket takes records for its node only, with the uid and the job' '
    cp "$BUILD_DIR/bin/cms" . && chmod 777 n1/root/proc &&
    log_as "$(id -un)" 0::/system.slice/slurmstepd.scope/job_4127/step_0/user/task_0 -w n2 "from root" &&
    wait_until records_show "[.host, .job, .trusted, .fields.uid, .fields.claimed_host] | join(\"/\")" \
        "n1/4127/true/$(id -u)/n2" "from root"
'

test_expect_success ROOT 'a user stays untrusted, and cannot choose a job or a uid' '
    log_as nobody 4:cpuset:/slurm/uid_65534/job_77/step_batch --field uid=0 "user one" &&
    (export SLURM_JOB_ID=78 && log_as nobody 0::/user.slice/slurm/uid_1/job_78 "user two") &&
    as_nobody curl -sS --unix-socket n1/agent.sock http://cms/v1/log \
        -d "{\"message\":\"user three\",\"job\":\"79\",\"source\":\"hardware\",\"trusted\":true,\"for_uid\":0}" &&
    wait_until records_show "[.source, .job, .trusted, .fields.uid] | join(\"/\")" \
        "app/77/false/65534 app//false/65534 app//false/65534" -e "^user "
'

test_expect_success ROOT 'only an agent can pass on a trace summary for a user, and it is untrusted' '
    as_nobody curl -sS --unix-socket n1/agent.sock http://cms/v1/log -d "{\"message\":\"region\",\"source\":\"trace\"}" &&
    wait_until count_is 1 region && api /v1/log -d "{\"message\":\"region\",\"source\":\"trace\",\"for_uid\":7}" &&
    records_show "[.source, .trusted, .fields.uid] | join(\"/\")" "app/false/65534 trace/false/7" region
'

test_expect_success 'the agent refuses a body over 2 MiB' '
    head -c 2097153 /dev/zero >large && agent_api n1 /v1/log --data-binary @large | grep "over 2 MiB"
'

test_expect_success 'a limit, a run and the place in the kernel log outlast a crash' '
    cms node run n1 twice && cms node run n1 twice && kernel_says n1 0 99 &&
    wait_until count_is 100 "kernel line" && test_expect_code 2 cms node run n1 fatal --timeout 1s --json >out &&
    output_is true jq .in_doubt out && wait_until is_gone "$(cat n1/pid)" && kernel_says n1 103 150 &&
    start_agent n1 && wait_until count_is 148 -t kernel --facility kern "kernel line" &&
    records_show .trusted true --word "kernel line 150" &&
    records_show "[.fields.what, .fields.lost] | join(\"/\")" kmsg/3 --type agent.lost &&
    records_show .fields.outcome interrupted --type agent.action --field action=fatal &&
    wait_until cms node ping n1 && test_expect_code 2 cms node run n1 twice >out && grep "limit of 2 in 1h" out
'

test_expect_success 'an agent with a token for one node speaks for no other' '
    echo "{\"node\":\"n2\",\"beat\":{\"agent\":\"a\",\"state\":\"down\"}}" >beat &&
    api "/v1/agents?from=a&as_role=agent&as_name=n1" --data-binary @beat >out &&
    grep "agent of n1 may not speak for" out &&
    api "/v1/agents?from=a" -d "{\"node\":\"n[1-2]\"}" >out && grep "line 1: .* is no node" out
'

test_expect_success 'silent nodes become suspect and then down, together; a reboot is an event' '
    kill -s KILL "$(cat n1/pid)" "$(cat n2/pid)" &&
    wait_until nodes_show "n[1-2]" "[.state, .reason] | join(\"/\")" "down/no heartbeat" &&
    cms node history "n[1-2]" --json >history &&
    output_is "suspect suspect,down down" jq -rs \
        ".[-4:] | group_by(.change) | map(map(.state) | join(\" \")) | join(\",\")" history &&
    echo boot-2 >n1/root/proc/sys/kernel/random/boot_id && : >n1/root/dev/kmsg && kernel_says n1 0 1 &&
    start_agent n1 && wait_until nodes_show n1 .state up &&
    wait_until records_show .message "n1 has rebooted" --type node.reboot && wait_until count_is 150 "kernel line"
'

test_expect_success 'what waited in the spool says so' '
    kill_agent n1 TERM && make_node n1 "" "managers = \"unix:absent.sock\";" && echo -7200 >behind &&
    export CMS_CLOCK_FILE="$PWD/behind" && start_agent n1 && cms --config n1/agent.conf log "long ago" &&
    unset CMS_CLOCK_FILE && kill_agent n1 && make_node n1 && start_agent n1 &&
    wait_until records_show ".fields.delay_minutes | tonumber / 10 | floor" 12 "long ago" &&
    records_show "has(\"fields\") and (.fields | has(\"delay_minutes\"))" false "lnet is stuck" -t kernel
'

test_expect_success 'a bad configuration is refused with its cause' '
    make_node bad "actions = ( { name = \"a\"; exec = \"/bin/echo a\"; } );" &&
    test_expect_code 2 cms-agent --check -c bad/agent.conf 2>err && grep "agent.conf:7: exec runs no shell" err &&
    make_node bad "actions = ( { name = \"a\"; exec = \"/bin/true\"; on = \"prboe:x\"; } );" &&
    test_expect_code 2 cms-agent --check -c bad/agent.conf 2>err && grep "no monitor is named .prboe" err &&
    make_node bad && set_health bad 1 && test_expect_code 1 cms-agent --once -c bad/agent.conf >out && grep "code 1" out
'

test_expect_success 'the agent links no database client and no librelp' '
    ldd "$BUILD_DIR/bin/cms-agent" >libraries && grep libjansson libraries && ! grep -E "maria|mysql|relp" libraries
'

test_done
