#!/bin/sh
test_description='cms database prepare works on a Galera cluster, over TCP'
. "$(dirname "$0")/../lib.sh"

need_database galera

# use_account USER PASSWORD_FILE NODE...: prints the group. Its first host is one that nobody answers on.
use_account() {
    printf 'database = { name = "site"; user = "%s"; password_file = "%s"; host = [ "127.0.0.1:%s"' "$1" "$2" "$CLOSED_PORT"
    shift 2
    for node; do printf ', "127.0.0.1:%s"' "$(galera_port "$node")"; done
    echo ' ]; };'
}

test_expect_success 'it passes over a host that is away, with an administrator who has a password' '
    start_stack && cms down && start_galera && CLOSED_PORT=$(free_port) &&
    galera_sql 1 "CREATE USER dba IDENTIFIED BY \"s3cret\"; GRANT ALL ON *.* TO dba WITH GRANT OPTION" &&
    echo s3cret >dba && edit_config "/^database/ { skip = 1 } !skip { print } /^};/ { skip = 0 }" &&
    use_account cms password 1 2 3 >>"$CMS_CONFIG" &&
    cms database prepare --admin-user dba --admin-password-file dba --from 127.0.0.1 | grep "up to date"
'

test_expect_success 'the daemons work on it, also after losing the node that was prepared' '
    resume_stack && cms log first && count_is 1 first && galera_kill 1 TERM &&
    printf "name\nn1\n" | cms node import - && cms log second && wait_until count_is 1 second && cms compact &&
    wait_until status_is .store.days_ahead 7 && ! grep -i denied "$STACK"/log/logmgrd.log "$STACK"/log/stated-1.log
'

test_expect_success 'the reader is known on another node' '
    use_account cms_reader stack/database-reader.password 3 >reader.conf &&
    output_is n1 cms sql --config reader.conf "SELECT name FROM nodes" &&
    test_expect_code 2 cms sql --config reader.conf "SELECT * FROM node" 2>err && grep denied err
'

test_done
