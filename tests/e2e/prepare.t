#!/bin/sh
test_description='cms database prepare makes accounts that can do their work, and no more'
. "$(dirname "$0")/lib.sh"

# Names that would end a quotation, and that a grant would take for a pattern.
DATABASE='a_b`; %'
ACCOUNT="o'k\`; \\"
SERVER=$PWD/server
SOCKET=$SERVER/db/mariadbd.sock
export DATABASE ACCOUNT

# The server is another stack's, so that the daemons find nothing made for them.
admin() {
    cms sql --config "$SERVER/cms.conf" "$@"
}

quoted() {
    printf '"%s"' "$(printf %s "$1" | sed 's/[\\"]/\\&/g')"
}

# write_config FILE DATABASE USER [PASSWORD_FILE]
write_config() {
    mkdir -p "$(dirname "$1")" && printf 'database = { socket = "%s"; name = %s; user = %s; %s };\n' \
        "$SOCKET" "$(quoted "$2")" "$(quoted "$3")" "${4:+password_file = \"$4\";}" >"$1"
}

prepare() {
    cms database prepare --admin-user root "$@"
}

reader() {
    cms sql --config reader.conf "$@"
}

is_denied() {
    test_expect_code 2 "$@" 2>err && grep -i denied err
}

accounts() {
    admin 'SELECT user, host, authentication_string FROM mysql.user ORDER BY 1, 2' &&
        admin 'SELECT * FROM mysql.db' && admin 'SELECT user, table_name, table_priv FROM mysql.tables_priv'
}

has_partition() {
    cms sql "SELECT 1 FROM block PARTITION ($1) LIMIT 0"
}

lacks_partition() {
    test_must_fail has_partition "$1" 2>err && grep -i 'unknown partition' err
}

test_expect_success 'it makes the database, the accounts and the schema' '
    set_clock "2031-02-27 12:00 UTC" && start_stack server && stop_followers && kill_daemon logmgrd TERM &&
    admin "SET GLOBAL sql_mode = \"NO_BACKSLASH_ESCAPES,ANSI_QUOTES\"" &&
    start_stack && cms down && edit_config "/^database/ { skip = 1 } !skip { print } /^};/ { skip = 0 }" &&
    write_config group "$DATABASE" "$ACCOUNT" database.password && cat group >>"$CMS_CONFIG" &&
    prepare >out && cat out && grep "schema  *up to date" out && output_is 0 cms sql "SELECT COUNT(*) FROM log" &&
    output_is "600 600" sh -c "stat -c %a stack/database.password stack/database-reader.password | xargs" &&
    ! cmp stack/database.password stack/database-reader.password && ! grep -Ff stack/database.password out &&
    write_config reader.conf "$DATABASE" "${ACCOUNT}_reader" stack/database-reader.password
'

test_expect_success 'the daemons store, keep state and make tokens under their account' '
    resume_stack && printf "name\nn1\nn2\n" | cms node import - && cms node set n1 --state drain --reason DIMM &&
    printf "JobID|User|State|Start|End|NodeList\n7|ann|FAILED|2031-02-27T10:00:00|2031-02-27T11:00:00|n2\n" |
        cms import --tz UTC - &&
    cms jobs | grep FAILED && cms token create t --role reader && cms token revoke t &&
    for line in 1 2 3; do cms log -t kept "$line" && count_is "$line" -t kept || return; done
'

test_expect_success 'they merge and compact, and make and drop partitions' '
    cms compact --json | jq -e ".blocks_after < .blocks_before" && count_is 3 -t kept &&
    wait_until has_partition p20310306 && status_is ".store.bytes > 0" true &&
    set_setting store retention_age \"2d\" && reload_manager && set_clock "2031-03-03 12:00 UTC" &&
    wait_until has_partition p20310310 && wait_until lacks_partition p20310227 && count_is 0 -t kept &&
    cms log -w n2 -t kept later && count_is 1 -t kept && ! grep -i denied "$STACK"/log/logmgrd.log "$STACK"/log/stated-1.log
'

test_expect_success 'they can migrate again, and reach no other database' '
    cms sql "DELETE FROM schema_migration" && cms-logmgrd --migrate &&
    output_is 1 cms sql "SELECT MIN(version) FROM schema_migration" &&
    admin "CREATE DATABASE \`axb\`\`; z\`; CREATE TABLE \`axb\`\`; z\`.t (i INT PRIMARY KEY)" &&
    is_denied cms sql "SELECT * FROM \`axb\`\`; z\`.t" && is_denied cms sql "SELECT * FROM mysql.user" &&
    is_denied cms sql "SELECT * FROM cms.node" && is_denied cms sql "CREATE USER x"
'

test_expect_success 'the reader reads the views of the manual, and nothing else' '
    sed -n "s/^## //p" "$SOURCE_DIR/doc/sql.md" | grep -E "^(log|nodes|jobs)" | tr -cs a-z_ "\n" | grep -vx and |
        sort >views && reader "SHOW TABLES" | sort | test_cmp views - &&
    while read -r view; do reader "SELECT * FROM $view" >/dev/null || return; done <views &&
    output_is "n2	later" reader "SELECT host, message FROM log WHERE program = '\''kept'\''" &&
    output_is "n2	ann" reader "SELECT host, jobs.user FROM jobs JOIN job_nodes USING (run)" &&
    cms sql "SHOW TABLES" | grep -vxFf views >private && grep -x token private &&
    while read -r table; do is_denied reader "SELECT * FROM $table" || return; done <private &&
    is_denied reader "UPDATE nodes SET reason = 1" && is_denied reader "DELETE FROM nodes" &&
    is_denied reader "DROP VIEW log" && is_denied reader "CREATE TABLE IF NOT EXISTS log (i INT)" &&
    is_denied reader "SELECT * FROM mysql.user"
'

test_expect_success 'a second run, beside the daemons, changes nothing' '
    accounts >before && cat stack/*.password >passwords && prepare &&
    accounts | test_cmp before - && cat stack/*.password | test_cmp passwords - && count_is 1 -t kept
'

test_expect_success 'on a second head it asks for the password, and locks nobody out' '
    write_config head2/cms.conf "$DATABASE" "$ACCOUNT" secret &&
    test_expect_code 2 prepare --config head2/cms.conf 2>err && grep "exists.*head2/secret" err &&
    output_is cms.conf ls head2 && echo wrong >head2/secret &&
    test_expect_code 2 prepare --config head2/cms.conf 2>err && grep "Access denied" err &&
    cp stack/database.password head2/secret && prepare --config head2/cms.conf | grep "left as it was" &&
    accounts | test_cmp before - && cms down
'

test_expect_success '--print runs nothing, and its SQL does the same for a password of your own' '
    write_config "by hand/cms.conf" dba dba secret && printf "\357\273\277it'\''s \\\\ \"; --\\\\\r\n" >"by hand/secret" &&
    cms database prepare --config "by hand/cms.conf" --print --from localhost --from "10.1.%" >dba.sql &&
    accounts | test_cmp before - && admin <dba.sql && admin <dba.sql &&
    cms-logmgrd --migrate --config "by hand/cms.conf" &&
    write_config reader.conf dba dba_reader "by hand/database-reader.password" &&
    output_is 0 reader "SELECT COUNT(*) FROM log" && is_denied reader "SELECT * FROM token" &&
    output_is 3 admin "SELECT COUNT(*) FROM mysql.user WHERE user LIKE '\''dba%'\''"
'

test_expect_success 'long SQL that cannot be written is an error' '
    test_expect_code 2 cms database prepare --config "by hand/cms.conf" --print $(seq -f "--from h%g" 20) \
        >/dev/full 2>err && grep "No space left" err
'

test_expect_success 'no password is on a command line, in the environment or in an error' '
    admin "CREATE USER boss@localhost IDENTIFIED BY '\''boss-secret'\''; GRANT SELECT, CREATE ON *.* TO boss@localhost" &&
    echo boss-secret >boss && write_config weak/cms.conf weak weak secret && mkdir spy &&
    printf "#!/bin/sh\n{ echo \"\$*\"; env; } >>seen\nexec %s \"\$@\"\n" "$(command -v mariadb)" >spy/mariadb &&
    chmod +x spy/mariadb && test_expect_code 2 env PATH="$PWD/spy:$PATH" \
        cms database prepare --config weak/cms.conf --admin-user boss --admin-password-file boss 2>err &&
    grep "ERROR.*CREATE USER" err && grep -e --defaults-file seen &&
    cat boss weak/secret weak/database-reader.password >secrets && ! grep -Ff secrets seen err
'

test_expect_success 'a client that dies in silence is named' '
    mkdir mute && ln -s /bin/false mute/mariadb &&
    test_expect_code 2 env PATH="$PWD/mute:$PATH" cms database prepare --config weak/cms.conf 2>err &&
    grep "client failed without a message" err
'

# MySQL has the plug-in for this only where somebody has loaded it.
test "$CMS_TEST_DATABASE" = mysql || test_set_prereq SOCKET_LOGIN

test_expect_success ROOT,SOCKET_LOGIN 'without a password file, only the user of that name gets in' '
    mkdir bin && cp "$BUILD_DIR/bin/cms" "$BUILD_DIR/bin/cms-logmgrd" bin && chmod 711 server/db &&
    write_config local/cms.conf plain nobody && bin/cms database prepare --config local/cms.conf | grep "up to date" &&
    output_is 0 as_nobody bin/cms sql --config local/cms.conf "SELECT COUNT(*) FROM log" &&
    is_denied cms sql --config local/cms.conf "SELECT 1"
'

test_expect_success 'mistakes are named, and make nothing' '
    accounts >before && test_expect_code 2 prepare --config server/cms.conf 2>err && grep "of their own" err &&
    write_config bad/cms.conf bad no-such-user && test_expect_code 2 prepare --config bad/cms.conf 2>err &&
    grep password_file err && write_config bad/cms.conf bad bad secret &&
    test_expect_code 2 prepare --config bad/cms.conf --from "" 2>err && grep -e --from err &&
    test_expect_code 2 prepare --config bad/cms.conf --admin-user stranger 2>err && grep "admin-user.*denied" err &&
    output_is cms.conf ls bad && : >bad/secret &&
    test_expect_code 2 prepare --config bad/cms.conf 2>err && grep "holds no password" err &&
    accounts | test_cmp before -
'

test_done
