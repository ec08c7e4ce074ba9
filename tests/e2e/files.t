#!/bin/sh
test_description='followed files: rotation and restarts neither skip nor repeat a line'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/inputs-lib.sh"

# write_lines FILE WORD FIRST LAST
write_lines() {
    seq -f "$2 %.0f" "$3" "$4" >>"$1"
}

test_expect_success 'start a stack that follows consoles and syslog files' '
    mkdir -p consoles hosts/oss7 && start_stack &&
    add_input "type = \"file\"; glob = \"$HOME/consoles/*.log\"; program = \"conman\";" &&
    add_input "type = \"file\"; glob = \"$HOME/hosts/*/messages\"; format = \"syslog\"; trusted = true;
        host_regex = \"/hosts/([^/]+)/\"; timezone = \"-03:00\";" &&
    reload_manager
'

test_expect_success 'a console line gets its host from the file name' '
    printf "Kernel panic - not syncing\r\n" >consoles/nid00017.log &&
    wait_until record_is panic "[.host, .source, .program, .origin, .trusted] | join(\" \")" \
        "nid00017 console conman file:$HOME/consoles/nid00017.log false"
'

test_expect_success 'a syslog file names its own hosts, and host_regex the rest' '
    printf "%s\n" "Nov 17 2025 08:15:30 mds1 lfsck[8]: scrub done" "stray text" >hosts/oss7/messages &&
    wait_until record_is stray .host oss7 &&
    record_is scrub "[.host, .program, .time, .trusted] | join(\" \")" "mds1 lfsck 2025-11-17T11:15:30.000000Z true"
'

test_expect_success 'rename and copytruncate, with the manager running and not' '
    log=consoles/n1.log &&
    write_lines $log turn 1 100 && wait_until count_is 100 turn &&
    write_lines $log turn 101 200 && mv $log $log.1 && write_lines $log turn 301 400 &&
    write_lines $log.1 turn 201 300 && wait_until count_is 400 turn &&
    kill_daemon logmgrd &&
    write_lines $log turn 401 500 && mv $log.1 $log.2 && cp $log $log.1 && : >$log &&
    write_lines $log turn 501 900 &&
    resume_stack && each_once turn 900 && count_is 900 -w n1
'

test_expect_success 'kill -9 in the middle of a long file' '
    write_lines consoles/n2.log long 1 400000 &&
    wait_until status_is ".intake.received > 1000" true && kill_daemon logmgrd &&
    write_lines consoles/n2.log long 400001 400100 &&
    resume_stack && each_once long 400100
'

test_expect_success 'a changed glob repeats nothing' '
    total=$(cms search --count) &&
    edit_config "{ sub(/consoles\\/\\*.log/, \"consoles/*\"); print }" && reload_manager &&
    echo "newly matched" >consoles/console.c0-0c0s0n1 &&
    wait_until record_is "newly matched" .host c0-0c0s0n1 && count_is $((total + 1))
'

test_done
