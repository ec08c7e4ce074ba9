#!/bin/sh
test_description='the commands of doc/backup.md, and the backups that earlier versions wrote'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/backup-lib.sh"

test "$CMS_TEST_DATABASE" != mysql || need_mysql_clients

# move_to_mysql FOLDER: the fixtures are MariaDB's, so another stack's server plays the site's old one.
move_to_mysql() {
    (use_own_mariadb && start_stack old-site && stop_daemons && as_documented 'Restore the database' "$1" &&
        as_documented 'Move from MariaDB to MySQL' "$1" 1 && cms down) &&
        cms sql 'DROP DATABASE cms' && cms-logmgrd --migrate && as_documented 'Move from MariaDB to MySQL' "$1" 2
}

restore_fixture() {
    if test "$CMS_TEST_DATABASE" = mysql; then move_to_mysql "$1"; else as_documented 'Restore the database' "$1"; fi &&
        as_documented 'Restore the files' "$1"
}

end_job() {
    cms log -t slurmctld "_job_complete: JobId=$1 WEXITSTATUS 0"
}

has_job() {
    cms jobs --json | jq -r .id | grep -qx "$1"
}

# fires_once TEXT: the rule "last" sees a new line.
fires_once() {
    cms log -w n2 "last line $1" && wait_until count_is 1 --type trigger.fired "last line $1"
}

test_expect_success 'start a stack' '
    set_clock "2026-12-24 12:10 UTC" && start_stack_with_rules "$FIXTURES/template/rules.conf"
'

for fixture in "$FIXTURES"/[0-9]*; do
    test_expect_success "the backup of version ${fixture##*/} gives its answers" '
        stop_daemons && rm -rf old && cp -r "$fixture" old && gunzip old/database.sql.gz &&
        cp old/rules.conf "$STACK/fixture-rules.conf" && restore_fixture old && resume_stack &&
        . old/questions.sh && ask_questions >answers && test_cmp old/answers answers
    '
done

test_expect_success 'an older database catches up from the journal, and forgets what people changed' '
    cms log -t kept 1 && as_documented "Back up" first &&
    cms log -t kept 2 && end_job 20 && cms node set n1 --state maint --reason later &&
    wait_until cms search --source state later && stop_daemons &&
    as_documented "Restore the database" first && resume_stack &&
    output_is "$(seq 2)" cms search -t kept --raw && wait_until has_job 20 &&
    output_is 2 cms sql "SELECT COUNT(*) FROM log WHERE program = \"kept\"" &&
    output_is "" cms nodes --state maint --nodeset && count_is 1 --source state later
'

# Only the tables that a job changes, since the manager goes on writing its own.
test_expect_success 'a mirror that runs through a restore catches up too, and ends its watches' '
    as_administrator "dump cms state_counter state_change event_cursor scheduler_fact job_run" >live.sql &&
    end_job 31 && wait_until has_job 31 &&
    in_background curl -sSN --unix-socket "$STACK/run/stated-1.sock" -o watched http://cms/v1/watch &&
    wait_until grep change watched && mirror=$(daemon_pid stated-1) && kill -STOP $mirror &&
    test_when_finished "kill -CONT $mirror" && as_administrator "sql cms" <live.sql && kill -CONT $mirror &&
    wait_until grep "error.*restored" watched && end_job 32 && wait_until has_job 32 && has_job 31
'

test_expect_success 'an older journal costs no record, job or firing' '
    stop_daemons && as_documented "Copy the journal" first && resume_stack && restart_manager &&
    cms log -t kept 3 && end_job 21 && wait_until has_job 21 && fires_once before && stop_daemons &&
    cp "$STACK/triggerd/state" first/trigger-state && as_documented "Restore the files" first && resume_stack &&
    cms log -t kept 4 && output_is "$(seq 4)" cms search -t kept --raw &&
    grep "old copy" "$STACK/log/logmgrd.log" && end_job 22 && wait_until has_job 22 && fires_once after &&
    output_is 0 cms sql "SELECT COUNT(*) FROM event_cursor e JOIN journal_position j USING (journal_id)
        WHERE e.position >> 40 > j.position >> 40"
'

test_expect_success 'without its journal a manager starts a new one' '
    stop_daemons && rm -r "$STACK/journal" && resume_stack &&
    cms log -t kept 5 && output_is "$(seq 5)" cms search -t kept --raw &&
    end_job 23 && wait_until has_job 23 && fires_once anew && grep "missed records" "$STACK/log/triggerd.log"
'

test_expect_success 'an older trigger state fires again' '
    as_documented "Back up" second && fires_once twice && kill_daemon triggerd TERM &&
    as_documented "Restore the files" second && resume_stack &&
    wait_until count_is 2 --type trigger.fired "last line twice"
'

test_expect_success 'a server that has lost the accounts too is prepared, and then restored' '
    stop_daemons && cms sql "DROP DATABASE cms" && set_setting database user \"cms\" &&
    set_setting database password_file \"password\" &&
    cms database prepare --admin-user root && resume_stack && cms log -t owned 1 && count_is 1 -t owned &&
    as_documented "Back up" owned && stop_daemons &&
    as_administrator "sql -e \"DROP DATABASE cms; DROP USER cms@localhost, cms_reader@localhost\"" &&
    cms database prepare --admin-user root && as_documented "Restore the database" owned &&
    sed "s/user = \"cms\"/user = \"cms_reader\"/; s/\"password\"/\"database-reader.password\"/" "$CMS_CONFIG" \
        >stack/reader.conf &&
    output_is 1 cms sql --config stack/reader.conf "SELECT message FROM log WHERE program = \"owned\"" &&
    resume_stack && cms log -t owned 2 && output_is "$(seq 2)" cms search -t owned --raw
'

# The format is the number after the first line.
test_expect_success 'a newer trigger state is refused by name, and left as it is' '
    kill_daemon triggerd TERM && printf c | dd of="$STACK/triggerd/state" bs=1 seek=13 conv=notrunc &&
    cp "$STACK/triggerd/state" newer && test_must_fail cms-triggerd --config "$CMS_CONFIG" 2>err &&
    grep "triggerd/state: it has format 99, and this version of cms reads" err && cmp newer "$STACK/triggerd/state"
'

test_done
