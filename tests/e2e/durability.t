#!/bin/sh
test_description='nothing that was acknowledged is lost or doubled when a daemon dies or stalls'
. "$(dirname "$0")/lib.sh"

WINDOW=128

# lines PROGRAM FIRST LAST: syslog lines whose messages are the numbers.
lines() {
    seq -f "<13>1 - n1 $1 - - - %.0f" "$2" "$3"
}

# Sends 100,000 messages. The last of them wait for finish_burst, so a kill always lands inside the burst.
burst() {
    { lines "$1" 1 90000 && wait_until 120 test -e "$1.go" && lines "$1" 90001 100000; } |
        relp-send 127.0.0.1 "$RELP_PORT" --window $WINDOW 2>"$1.err"
}

has_received() {
    test "$(status_value .intake.received)" -ge "$1"
}

start_burst() {
    before=$(status_value .intake.received) && in_background burst "$1" && sender=$! &&
        wait_until has_received $((before + 10000))
}

finish_burst() {
    touch "$1.go" && wait "$sender"
}

# holds_numbers PROGRAM LAST [EXTRA]: every number up to LAST is stored, with at most EXTRA repeats.
holds_numbers() {
    seq "$2" >expected && cms search -t "$1" --raw | sort -nu >actual && cmp expected actual &&
        stored=$(cms search -t "$1" --count) && echo "$stored stored" && test "$stored" -le $(($2 + ${3:-0}))
}

# post_batch N: ten records, under that batch number.
post_batch() {
    seq -f '{"program":"batches","message":"%.0f"}' $(($1 * 10 - 9)) $(($1 * 10)) |
        api "/v1/log?client=tester&batch=$1" --fail --data-binary @- -o /dev/null
}

# post_batches FIRST LAST: each is retried until it is acknowledged.
post_batches() {
    for batch in $(seq "$1" "$2"); do
        wait_until post_batch "$batch" && echo "$batch" >>posted || return
    done
}

has_lines() {
    test "$(wc -l <"$2")" -ge "$1"
}

test_expect_success 'kill -9 of the manager in a RELP burst repeats only what the sender resends' '
    start_stack && start_burst first && kill_daemon logmgrd && resume_stack && finish_burst first &&
    reconnects=$(sed -n "s/.*reconnected \([0-9]*\) times/\1/p" first.err) && test "$reconnects" -ge 1 &&
    holds_numbers first 100000 $((reconnects * (WINDOW + 1)))
'

test_expect_success 'kill -9 of MariaDB in a RELP burst stores each message once' '
    set_setting store window_records 2000 && reload_manager &&
    start_burst second && kill_daemon mariadbd && finish_burst second && test_must_be_empty second.err &&
    resume_stack && wait_until status_is .store.lag_records 0 && holds_numbers second 100000
'

test_expect_success 'kill -9 of both while a backlog is being stored stores each message once' '
    set_setting store window_records 100 && reload_manager && kill_daemon mariadbd TERM &&
    lines backlog 1 30000 | relp-send 127.0.0.1 "$RELP_PORT" && resume_stack &&
    kill_daemon logmgrd && resume_stack && kill_daemon mariadbd && kill_daemon logmgrd &&
    set_setting store window_records 2000 && resume_stack && holds_numbers backlog 30000
'

test_expect_success 'numbered batches are stored once, however the manager dies' '
    : >posted && in_background post_batches 1 90 && poster=$! &&
    wait_until has_lines 20 posted && kill_daemon logmgrd && resume_stack &&
    wait_until has_lines 50 posted && kill_daemon logmgrd && resume_stack &&
    wait "$poster" && holds_numbers batches 900
'

test_expect_success 'a batch whose answer was lost is known after a restart' '
    post_batch 91 && kill_daemon logmgrd && resume_stack && post_batch 91 && post_batch 7 &&
    holds_numbers batches 910
'

test_expect_success 'a torn end is cut and reported, and costs nothing that was acknowledged' '
    cms log -t torn 1 && kill_daemon logmgrd &&
    printf "CMSF half a frame" >>"$(find "$STACK/journal" -name "*.seg" | sort | tail -n 1)" &&
    resume_stack && grep "cut a torn end of 17 bytes" "$STACK/log/logmgrd.log" &&
    cms log -t torn 2 && holds_numbers torn 2
'

test_expect_success 'an old copy of the journal is noticed, and costs no new record' '
    kill_daemon logmgrd TERM && cp -a "$STACK/journal" old-journal && resume_stack &&
    seq 3 | cms log -t restored && kill_daemon logmgrd TERM &&
    rm -r "$STACK/journal" && mv old-journal "$STACK/journal" &&
    resume_stack && cms log -t restored 4 && holds_numbers restored 4 &&
    seq 5 10 | cms log -t restored && restart_manager && holds_numbers restored 10 &&
    output_is 1 grep -c "seems to be an old copy" "$STACK/log/logmgrd.log"
'

# The manager's own record of the outage waits with the others.
test_expect_success 'with the database away, ingest and tails go on and a search is an error' '
    cms log -t outage 1 && in_background cms tail -t outage --raw >tailed 2>tail.err &&
    wait_until has_lines 1 tailed && lost=@$(date +%s.%6N) && kill_daemon mariadbd &&
    cms log -t outage 2 && lines outage 3 500 | relp-send 127.0.0.1 "$RELP_PORT" &&
    wait_until has_lines 500 tailed &&
    test_expect_code 2 cms search -t outage 2>err && grep database err &&
    wait_until status_is .store.connected false && status_is .ok false &&
    wait_until status_is .store.lag_records $((499 + 1)) && resume_stack && holds_numbers outage 500 && cmp expected tailed &&
    wait_until cms search --type cms.recovered --field subject=database --since "$lost" &&
    count_is 1 --type cms.outage --field subject=database --since "$lost"
'

test_expect_success 'a full journal holds senders back, and drops nothing' '
    set_setting journal max_size \"1M\" && reload_manager && kill_daemon mariadbd TERM &&
    in_background burst held && sender=$! &&
    wait_until status_is ".journal.unstored_bytes >= .journal.max_bytes" true &&
    test_expect_code 2 cms log --timeout 1 refused 2>err && grep "journal is full" err &&
    status_is ".journal.unstored_bytes < 1.1 * .journal.max_bytes" true &&
    set_setting journal max_size \"4M\" && reload_manager &&
    resume_stack && finish_burst held && holds_numbers held 100000 && count_is 0 refused
'

test_expect_success 'the same holds for a database that is stopped, and nothing is doubled when it goes on' '
    set_setting database timeout \"3s\" && restart_manager && wait_until count_is 500 -t outage &&
    in_background cms tail -t outage -n 1 --raw >tailed-2 && wait_until has_lines 1 tailed-2 &&
    kill -s STOP "$(daemon_pid mariadbd)" && test_when_finished "kill -s CONT $(daemon_pid mariadbd)" &&
    cms log -t outage 501 && lines outage 502 1000 | relp-send 127.0.0.1 "$RELP_PORT" &&
    wait_until has_lines 501 tailed-2 &&
    test_expect_code 2 cms search -t outage 2>err && grep "database has not answered" err &&
    kill -s CONT "$(daemon_pid mariadbd)" && wait_until holds_numbers outage 1000 &&
    seq 500 1000 | cmp - tailed-2
'

test_expect_success 'a damaged stretch is reported once, however often its window is tried' '
    cms sql "CREATE TRIGGER refusal BEFORE INSERT ON block FOR EACH ROW SIGNAL SQLSTATE \"45000\"" &&
    cms log -t damaged spoilt-on-disk && cms log -t damaged 1 && kill_daemon logmgrd TERM &&
    LC_ALL=C sed -i s/spoilt-on-disk/SPOILT-ON-DISK/ "$STACK"/journal/*.seg && resume_stack &&
    test_expect_code 2 cms search -t damaged && cms sql "DROP TRIGGER refusal" && wait_until holds_numbers damaged 1 &&
    output_is 1 grep -c "lost before they were stored" "$STACK/log/logmgrd.log" &&
    status_value ".problems[]" | grep "had 1 damaged"
'

test_done
