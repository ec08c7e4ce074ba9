#!/bin/sh
test_description='cms sql reaches the configured database, local or remote'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/inputs-lib.sh"

# remote_config HOST [SETTINGS]
remote_config() {
    cat >remote.conf <<END
database = { host = "$1"; port = $port; name = "cms"; user = "far away"; password_file = "password"; $2 };
END
}

# The quotes, comment marks and spaces are all part of the password.
printf '%s\n' ' a"b#c\n;d ' >password

test_expect_success 'a query gives tab-separated rows and no header' '
    start_stack && output_is "$(printf "1\té😀\n2\tb")" cms sql "SELECT 1, \"é😀\" UNION SELECT 2, \"b\"" &&
    output_is cms cms sql "SELECT DATABASE()"
'

test_expect_success 'no column of a view is too narrow to be sorted' '
    cms log --field a=b fielded && count_is 1 fielded &&
    output_is "{\"a\":\"b\"}" cms sql "SELECT fields FROM log WHERE message = \"fielded\" ORDER BY time" &&
    output_is "" cms sql "SELECT table_name, column_name FROM information_schema.columns
        WHERE table_schema = DATABASE() AND character_maximum_length = 0"
'

test_expect_success 'without a query it is the client itself' '
    echo "SELECT 7 AS seven;" | cms sql >out && output_is "seven 7" xargs <out
'

test_expect_success 'an error exits with 2' '
    test_expect_code 2 cms sql "SELEKT 1" 2>err && grep SELEKT err &&
    test_expect_code 2 cms sql SELECT 1 2>err && grep quotes err &&
    test_expect_code 2 cms sql "\\! touch ran" && ! test -e ran
'

test_expect_success 'option files and variables of the user do not interfere' '
    printf "[client]\nuser=other\n" >.my.cnf &&
    output_is 1 env MYSQL_PWD=wrong MYSQL_UNIX_PORT="$PWD/none" cms sql "SELECT 1"
'

test_expect_success 'escapes do not reach a terminal' '
    script -qec "cms sql \"SELECT CONCAT(CHAR(27), 123)\"" /dev/null >out && grep -F "x1b123" out &&
    echo "SELECT CONCAT(CHAR(27), 456)" >query && script -qec "cms sql <query" /dev/null >out && grep -F "x1b456" out &&
    output_is "$(printf "\033123")" cms sql "SELECT CONCAT(CHAR(27), 123)"
'

test_expect_success 'rows that cannot be written are an error' '
    test_expect_code 2 cms sql "SELECT 1" >/dev/full 2>err && grep "No space left" err &&
    test_expect_code 2 cms sql <query >/dev/full 2>err && grep "No space left" err
'

test_expect_success 'a reader that leaves ends a lone query, but no statement is skipped for it' '
    { timeout 60 cms sql "SELECT seq FROM seq_1_to_9000000000000;" 2>err; echo $? >status; } | head -n 1 &&
    test_must_be_empty err && grep -x 0 status && long="SELECT seq FROM seq_1_to_100000" &&
    cms sql "$long; CREATE TABLE later (n INT)" | head -n 1 &&
    echo "$long; INSERT INTO later VALUES (7);" | cms sql | head -n 1 &&
    output_is 7 cms sql "SELECT n FROM later; DROP TABLE later"
'

test_expect_success 'a database that is away is an error' '
    port=$(free_port) &&
    cms sql "CREATE USER \`far away\` IDENTIFIED BY '\'' a\"b#c\\\\n;d '\''; GRANT SELECT ON cms.* TO \`far away\`" &&
    kill_daemon mariadbd && test_expect_code 2 cms sql "SELECT 1" 2>err && grep -F mariadbd.sock err &&
    resume_stack && kill_daemon mariadbd TERM && test_expect_code 2 cms sql "SELECT 1" 2>err && grep "cannot reach" err
'

test_expect_success 'host, port, user and password file are used; root is not open on TCP' '
    printf "skip-networking=0\nbind-address=127.0.0.1\nport=$port\n" >>"$STACK/my.cnf" && resume_stack &&
    remote_config 127.0.0.1 && output_is "far away@%" cms sql --config remote.conf "SELECT CURRENT_USER()" &&
    test_must_fail mariadb --no-defaults -h 127.0.0.1 -P "$port" -u root -e "SELECT 1" 2>err &&
    grep "Access denied" err
'

test_expect_success 'the password is on no command line' '
    echo "system cat /proc/\$PPID/cmdline /proc/\$PPID/environ" | cms sql --config remote.conf >out &&
    grep -a defaults-file out && ! grep -aF "b#c" out
'

test_expect_success 'with tls set, a server without it is refused' '
    make_certificate server localhost && make_certificate client client.example &&
    remote_config localhost "tls = { ca_file = \"server.pem\"; };" &&
    test_expect_code 2 cms sql --config remote.conf "SELECT 1" 2>err && grep -i ssl err
'

test_expect_success 'TLS is used, with our certificate' '
    cms sql "ALTER USER \`far away\` REQUIRE X509" &&
    printf "ssl-cert=%s\nssl-key=%s\nssl-ca=%s\n" "$PWD/server.pem" "$PWD/server.key" "$PWD/client.pem" \
        >>"$STACK/my.cnf" && kill_daemon mariadbd TERM && resume_stack &&
    test_expect_code 2 cms sql --config remote.conf "SELECT 1" 2>err && grep "Access denied" err &&
    ours="cert_file = \"client.pem\"; key_file = \"client.key\";" &&
    remote_config localhost "tls = { ca_file = \"server.pem\"; $ours };" &&
    cms sql --config remote.conf "SHOW STATUS LIKE \"Ssl_version\"" | grep TLS
'

test_expect_success 'a wrong authority or name is refused' '
    remote_config localhost "tls = { ca_file = \"client.pem\"; $ours };" &&
    test_expect_code 2 cms sql --config remote.conf "SELECT 1" 2>err && grep -i ssl err &&
    remote_config 127.0.0.1 "tls = { ca_file = \"server.pem\"; $ours };" &&
    test_expect_code 2 cms sql --config remote.conf "SELECT 1" 2>err && grep "not for the name .127.0.0.1" err
'

test_done
