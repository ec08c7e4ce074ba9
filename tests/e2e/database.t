#!/bin/sh
test_description='the manager uses a remote database safely, and keeps its schema up to date'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/inputs-lib.sh"

# The stack's server plays the remote one, for a second manager that has a database of its own there.
# use_remote HOST [SETTINGS]: starts that manager anew.
use_remote() {
    if test -n "$remote"; then kill "$remote" && wait_until is_gone "$remote" || return; fi
    cat >remote.conf <<END
client = { managers = [ "unix:remote.sock" ]; };
database = { host = [ ${ABSENT_HOST:-} "$1" ]; port = $port; name = "far-away"; user = "logs"; password_file = "password"; $2 };
logmgr = { listen = [ "unix:remote.sock" ]; journal = { dir = "remote-journal"; }; };
END
    in_background cms-logmgrd --config remote.conf 2>remote.log && remote=$! && far log started
}

far() {
    CMS_CONFIG=remote.conf cms "$@"
}

# is_refused PATTERN: a search and the manager's log give that cause.
is_refused() {
    test_expect_code 2 far search started 2>err && grep -i "$1" err && grep -i "$1" remote.log
}

restart_database() {
    printf '%s\n' "$@" >>"$STACK/my.cnf" && kill_daemon mariadbd TERM && resume_stack
}

schema() {
    cms sql "SHOW TABLES" >tables && while read -r table; do
        cms sql "SHOW CREATE TABLE $table" </dev/null || return
    done <tables
}

PASSWORD='p#ss w;rd'
TLS='tls = { ca_file = "server.pem"; };'

# Midnight would add a partition.
test_expect_success 'migrations that run again change nothing' '
    set_clock 12:00 && start_stack && cms log kept && count_is 1 && wait_until status_is .store.days_ahead 7 &&
    schema >before &&
    cms sql "SELECT version, name FROM schema_migration" >applied &&
    test "$(wc -l <applied)" = "$(find "$SOURCE_DIR/sql" -name "[0-9]*.sql" | wc -l)" &&
    kill_daemon logmgrd TERM && cms sql "DROP TABLE schema_migration; DROP VIEW log" && resume_stack &&
    count_is 1 && schema >after && test_cmp before after &&
    output_is "$(cat applied)" cms sql "SELECT version, name FROM schema_migration"
'

test_expect_success 'host, port and password file reach a server, where the database is created' '
    port=$(free_port) && restart_database skip-networking=0 bind-address=127.0.0.1 "port=$port" &&
    cms sql "CREATE USER logs IDENTIFIED BY \"$PASSWORD\"; GRANT ALL ON \`far-away\`.* TO logs" &&
    printf "\357\273\277%s\r\n" "$PASSWORD" >password && chmod 600 password &&
    use_remote 127.0.0.1 && output_is started far search --raw &&
    output_is started cms sql "SELECT message FROM \`far-away\`.log" && count_is 0 started
'

test_expect_success 'a newer schema is refused by name, and records wait for it' '
    cms sql "INSERT INTO \`far-away\`.schema_migration VALUES (999, \"future\", NOW())" &&
    use_remote 127.0.0.1 && is_refused "newer schema 999-future" &&
    output_is started cms sql "SELECT message FROM \`far-away\`.log WHERE source = \"app\"" &&
    cms sql "DELETE FROM \`far-away\`.schema_migration WHERE version = 999" && output_is 2 far search --count started
'

test_expect_success 'cms up names a newer schema as the cause' '
    cms sql "INSERT INTO schema_migration VALUES (999, \"future\", NOW())" &&
    restart_manager 2>err && grep "schema is newer" err &&
    cms sql "DELETE FROM schema_migration WHERE version = 999" && wait_until status_is .store.connected true
'

test_expect_success 'a wrong password is named as the cause, and the right one needs no restart' '
    echo wrong >password && use_remote 127.0.0.1 && is_refused "access denied for user .logs" &&
    echo "$PASSWORD" >password && output_is 3 far search --count started && ! grep -F -e wrong -e "$PASSWORD" remote.log
'

test_expect_success 'with tls set, a server without it is refused' '
    make_certificate server localhost && make_certificate client client.example &&
    use_remote localhost "$TLS" && is_refused "SSL is required, but the server does not support it"
'

test_expect_success 'once it has TLS, what waited is stored, over TLS' '
    cms sql "ALTER USER logs REQUIRE SSL" &&
    restart_database "ssl-cert=$PWD/server.pem" "ssl-key=$PWD/server.key" "ssl-ca=$PWD/client.pem" &&
    output_is 4 far search --count started &&
    head -c 3000000 /dev/urandom | base64 -w 4000 >noise && far log -t large <noise &&
    far search -t large --raw | cmp - noise
'

test_expect_success 'a certificate for another name is refused' '
    use_remote 127.0.0.1 "$TLS" && is_refused "certificate is not for the name .127.0.0.1"
'

test_expect_success 'and so is one from another authority' '
    use_remote localhost "tls = { ca_file = \"client.pem\"; };" && is_refused "certificate" &&
    use_remote localhost "tls = { };" && is_refused "certificate"
'

test_expect_success 'a server that asks for our certificate gets it' '
    cms sql "ALTER USER logs REQUIRE X509" && use_remote localhost "$TLS" && is_refused "access denied" &&
    use_remote localhost "timeout = \"3s\";
        tls = { ca_file = \"server.pem\"; cert_file = \"client.pem\"; key_file = \"client.key\"; };" &&
    wait_until output_is 9 far search --count started
'

test_expect_success 'a server that falls silent is noticed through TLS too' '
    kill -s STOP "$(daemon_pid mariadbd)" && test_when_finished "kill -s CONT $(daemon_pid mariadbd)" &&
    test_expect_code 2 far search started 2>err && grep "has not answered for 3 s" err
'

test_expect_success 'of several hosts, one that is absent is passed over, and a read-only one is refused' '
    cms sql "ALTER USER logs REQUIRE NONE" && ABSENT_HOST="\"127.0.0.1:$(free_port)\"," && use_remote 127.0.0.1 &&
    output_is 10 far search --count started && output_is 10 far sql "SELECT SUM(count) FROM log WHERE message = \"started\"" &&
    cms sql "SET GLOBAL read_only = ON" && far log held && test_expect_code 2 far search held 2>err &&
    grep "no other host works" err && cms sql "SET GLOBAL read_only = OFF" && wait_until far search held
'

test_done
