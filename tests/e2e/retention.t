#!/bin/sh
test_description='daily partitions follow the clock, and retention drops them without stalling ingest'
. "$(dirname "$0")/lib.sh"

partitions() {
    cms sql "SELECT partition_name FROM information_schema.partitions
        WHERE table_schema = DATABASE() AND table_name = 'block' ORDER BY partition_ordinal_position"
}

# partitions_span FIRST LAST COUNT: the catch-all aside.
partitions_span() {
    partitions | grep -vx later >names &&
        output_is "$*" echo "$(head -n 1 names) $(tail -n 1 names) $(wc -l <names)"
}

# day_holds DAY MESSAGES: besides the manager's own records of an outage.
day_holds() {
    output_is "$2" cms sql "SELECT GROUP_CONCAT(message ORDER BY message) FROM log
        WHERE received_day = '$1' AND type IS NULL"
}

# Counts the ALTER TABLE statements that the server has been asked for, the refused ones too.
alters() {
    cms sql "SHOW GLOBAL STATUS LIKE 'Com_alter_table'" | cut -f 2
}

alters_reach() {
    test "$(alters)" -ge "$1"
}

long_select_id() {
    cms sql "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'" | grep .
}

# About a mebibyte that does not compress.
log_noise() {
    head -c 1000000 /dev/urandom | base64 -w 4000 | cms log -t "$1" && count_is 334 -t "$1"
}

test_expect_success 'a new database has partitions for today and a week ahead' '
    set_clock "2031-02-27 23:00 UTC" && start_stack &&
    wait_until partitions_span p20310227 p20310306 8 && wait_until status_is .store.days_ahead 7
'

test_expect_success 'midnight ends the open window' '
    cms log before && set_clock "2031-02-28 00:00:01 UTC" && cms log after && count_is 2 &&
    day_holds 2031-02-27 before && day_holds 2031-02-28 after &&
    wait_until partitions_span p20310227 p20310307 9
'

test_expect_success 'a limit without its unit is refused' '
    for setting in "retention_age = 90" "retention_age = \"6m\"" "retention_size = 500"; do
        echo "database = { socket = \"$HOME/none\"; }; logmgr = { journal = { dir = \"j\"; }; store = { $setting; }; };" >unit.conf &&
        test_must_fail cms-logmgrd --config unit.conf --check 2>err && grep "unit.conf:1: .retention_.*as in" err || return
    done
'

test_expect_success 'a file from 2005 is kept by the day of its arrival' '
    set_setting store retention_age \"2d\" && reload_manager &&
    echo "Jun 14 15:16:01 old1 sshd[7]: ancient" >old.log && cms import --year 2005 --tz UTC old.log &&
    set_clock "2031-03-01 12:00 UTC" && wait_until partitions_span p20310227 p20310308 10 &&
    count_is 1 --until 2006-01-01 && day_holds 2031-02-28 after,ancient
'

test_expect_success 'a long SELECT delays retention, but neither storing nor searching' '
    in_background cms sql "SELECT SLEEP(600) FROM log LIMIT 1" 2>select.err && wait_until long_select_id &&
    tries=$(alters) && set_clock "2031-03-02 00:00:01 UTC" && wait_until alters_reach $((tries + 2)) &&
    cms log during && count_is 1 during && day_holds 2031-03-02 during &&
    count_is 1 before && status_is .ok true
'

test_expect_success 'and status counts the days that are left' '
    wait_until status_is .store.days_ahead 6
'

test_expect_success 'when it ends, only the day that has expired goes' '
    cms sql "KILL QUERY $(long_select_id)" && wait_until partitions_span p20310228 p20310309 10 &&
    output_is "after ancient during" sh -c "cms search --raw | sort | xargs"
'

test_expect_success 'retention by size drops the oldest days' '
    set_setting store retention_age \"0\" && reload_manager && log_noise monday &&
    set_clock "2031-03-03 12:00 UTC" && log_noise tuesday &&
    set_clock "2031-03-04 12:00 UTC" && log_noise wednesday && cms compact &&
    wait_until partitions_span p20310228 p20310311 12 &&
    bytes=$(cat "$STACK"/db/data/cms/block#*.ibd | wc -c) && wait_until status_is .store.bytes "$bytes" &&
    set_setting store retention_size "\"$((bytes - 500000))\"" && reload_manager &&
    wait_until partitions_span p20310303 p20310311 9 &&
    count_is 0 -t monday && count_is 334 -t tuesday && count_is 334 -t wednesday
'

test_expect_success 'but never today' '
    set_setting store retention_size \"1K\" && reload_manager &&
    wait_until partitions_span p20310304 p20310311 8 && count_is 334
'

test_expect_success 'records that waited in the journal for months are stored under their own day' '
    set_setting store retention_size \"0\" && reload_manager && kill_daemon mariadbd TERM &&
    set_clock "2031-05-01 12:00 UTC" && cms log spring && set_clock "2031-09-01 12:00 UTC" && cms log autumn &&
    resume_stack && wait_until partitions_span p20310304 p20310908 17 && count_is 336 --not database: &&
    day_holds 2031-05-01 spring && day_holds 2031-09-01 autumn
'

test_expect_success 'a clock that is put back by years fails no insert' '
    set_clock "2021-01-01 12:00 UTC" && cms log past && count_is 337 --not database: && day_holds 2021-01-01 past &&
    wait_until partitions_span p20210101 p20310908 25 && count_is 337 --not database:
'

test_expect_success "a finished day gives back the pages that merging freed" '
    set_clock "2031-10-01 12:00 UTC" && has_day() { partitions | grep -x p20311008; } && wait_until has_day &&
    log_noise first && log_noise second && log_noise third &&
    file=$(echo "$STACK"/db/data/cms/block#?#p20311001.ibd) && size_is_below() { test "$(wc -c <"$file")" -lt "$1"; } &&
    set_clock "2031-10-01 12:01 UTC" &&
    wait_until output_is 1 cms sql "SELECT COUNT(*) FROM block WHERE day = \"2031-10-01\"" &&
    before=$(wc -c <"$file") && set_clock "2031-10-02 00:05 UTC" && wait_until size_is_below "$before" &&
    count_is 334 -t second
'

test_done
