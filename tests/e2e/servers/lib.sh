# shellcheck shell=sh disable=SC2154
# servers/lib.sh - other databases than the stack's own MariaDB. ../lib.sh sources this.
#
# CMS_TEST_DATABASE=mysql runs a test's stacks on the server $CMS_TEST_MYSQLD, by default a MySQL on PATH.
# CMS_TEST_DATABASE=galera gives each start_stack a cluster of three. The stack's "mariadbd" is then a balancer
# that sends each connection to another node, and killing or stopping it takes the whole database away.
# start_stack_on_galera lists the nodes in cms.conf instead, for tests that kill them.
# Prerequisites: GALERA, MYSQL.

GALERA_PROVIDER=/usr/lib/galera/libgalera_smm.so
MARIADBD=$(command -v mariadbd)
test ! -f $GALERA_PROVIDER || test_set_prereq GALERA

# MariaDB has a mysqld too, which is a link.
CMS_TEST_MYSQLD=${CMS_TEST_MYSQLD:-$(command -v mysqld)}
if test -x "$CMS_TEST_MYSQLD" && ! test "$(realpath "$CMS_TEST_MYSQLD")" = "$(realpath "$MARIADBD")"; then
    test_set_prereq MYSQL
fi

# need_database galera|mysql: skips the whole test where that is not installed.
need_database() {
    case $1 in
    galera) test_have_prereq GALERA || skip_all='Galera is not installed' ;;
    mysql) test_have_prereq MYSQL || skip_all='MySQL is not installed: put mysqld on PATH or in CMS_TEST_MYSQLD' ;;
    *) error "CMS_TEST_DATABASE is galera or mysql, not '$1'" ;;
    esac
    test -z "$skip_all" || test_done
}

# Sets MYSQL_CLIENTS to the folder of MySQL's own mysql and mysqldump, or skips the whole test.
need_mysql_clients() {
    for dump in "$(dirname "$CMS_TEST_MYSQLD")/mysqldump" "$(command -v mysqldump)"; do
        test -x "$dump" && ! "$dump" --version | grep -q MariaDB && export MYSQL_CLIENTS="${dump%/*}" && return
    done
    skip_all="MySQL's mysqldump is not installed: put it beside mysqld or on PATH" && test_done
}

# cms up looks for MariaDB's set-up scripts beside the server.
use_database() {
    export CMS_TEST_DATABASE="$1" CMS_TEST_MYSQLD PATH="$scratch/server/bin:$PATH"
    mkdir -p "$scratch/server/bin" && cp "$SOURCE_DIR/tests/e2e/servers/mariadbd" "$scratch/server/bin" &&
        ln -sfn /usr/share "$scratch/server/share"
}

# Undoes use_database.
use_own_mariadb() {
    export CMS_TEST_DATABASE='' PATH="${PATH#"$scratch/server/bin:"}"
}

# galera_sql NODE QUERY
galera_sql() {
    mariadb --no-defaults --socket="$GALERA/$1.sock" --user=root --batch --skip-column-names --execute="$2"
}

galera_pid() {
    cat "$GALERA/$1.pid"
}

# galera_port NODE [sql|group|transfer]
galera_port() {
    cat "$GALERA/$1.${2:-sql}"
}

# galera_is NODE STATE, such as Synced, Donor/Desynced or Initialized (cut off).
galera_is() {
    galera_sql "$1" "SHOW STATUS LIKE 'wsrep_local_state_comment'" | grep -q "$2\$"
}

# galera_launch NODE [OPTION]...
galera_launch() {
    node=$1 && shift
    group=127.0.0.1:$(galera_port "$node" group) transfer=127.0.0.1:$(galera_port "$node" transfer)
    in_background env PATH="$SOURCE_DIR/tests/e2e/servers:$PATH" "$MARIADBD" --defaults-file="$GALERA/server.cnf" \
        --datadir="$GALERA/$node" --socket="$GALERA/$node.sock" --port="$(galera_port "$node")" --wsrep-on \
        --wsrep-provider=$GALERA_PROVIDER --wsrep-node-name="n$node" --wsrep-node-address="$group" \
        --wsrep-cluster-address="gcomm://$(sed 's/^/127.0.0.1:/' "$GALERA"/?.group | paste -sd,)" \
        --wsrep-provider-options="gmcast.listen_addr=tcp://$group;ist.recv_addr=$transfer;ist.recv_bind=127.0.0.1;gcache.size=32M" \
        "$@" >>"$GALERA/$node.log" 2>&1 && echo $! >"$GALERA/$node.pid"
}

# galera_kill NODE [SIGNAL]: sends KILL unless told, and waits until the node has ended.
galera_kill() {
    kill -s "${2:-KILL}" "$(galera_pid "$1")" && wait_until 60 is_gone "$(galera_pid "$1")"
}

# galera_resume NODE: it joins the others again, which must have a majority.
galera_resume() {
    galera_launch "$1" && wait_until 120 galera_is "$1" Synced
}

galera_make_folders() {
    cat >"$GALERA/server.cnf" <<END
[mariadbd]
user = $(id -un)
tmpdir = $GALERA
bind-address = 127.0.0.1
skip-name-resolve
max-allowed-packet = 64M
innodb-buffer-pool-size = 64M
innodb-log-file-size = 32M
innodb-flush-log-at-trx-commit = 2
innodb-autoinc-lock-mode = 2
binlog-format = ROW
wsrep-sst-method = copy
wsrep-sst-receive-address = 127.0.0.1
END
    mkdir "$GALERA/1" "$GALERA/2" "$GALERA/3" && {
        printf '%s\n' 'CREATE DATABASE mysql;' 'USE mysql;' 'SET @auth_root_socket = NULL;' &&
            (cd /usr/share/mysql && cat mysql_system_tables.sql mysql_performance_tables.sql mysql_system_tables_data.sql) &&
            printf '%s\n' "DELETE FROM global_priv WHERE host <> 'localhost';" 'CREATE DATABASE cms;'
    } | "$MARIADBD" --defaults-file="$GALERA/server.cnf" --datadir="$GALERA/1" --bootstrap 2>"$GALERA/1.log"
}

# start_galera: nodes 1, 2 and 3 in a new folder, $GALERA, with the database cms. They end with the script.
start_galera() {
    GALERA=$(mktemp -d "$scratch/galera.XXX") && export GALERA && galera_make_folders || return
    for file in 1.sql 2.sql 3.sql 1.group 2.group 3.group 1.transfer 2.transfer 3.transfer; do
        free_port >"$GALERA/$file" || return
    done
    galera_launch 1 --wsrep-new-cluster && wait_until 60 galera_is 1 Synced && galera_resume 2 && galera_resume 3 &&
        wait_until galera_is 1 Synced && wait_until galera_is 2 Synced
}

# start_stack_on_galera [DIR]: the daemons reach the three nodes over TCP, with an account as a site would make.
# shellcheck disable=SC2120
start_stack_on_galera() {
    use_database galera && start_stack "$@" && cms down && od -An -N16 -tx1 /dev/urandom | tr -d ' ' >"$STACK/password" &&
        galera_sql 1 "CREATE USER cms IDENTIFIED BY '$(cat "$STACK/password")'; GRANT ALL ON cms.* TO cms" &&
        edit_config '!/^ *socket = "db\//' && set_setting database user '"cms"' &&
        set_setting database password_file '"password"' &&
        set_setting database host "[ $(sed 's/.*/"127.0.0.1:&"/' "$GALERA"/?.sql | paste -sd,) ]" && resume_stack
}

# run_on galera|mysql NAME...: each of these end-to-end tests is one test here.
run_on() {
    database=$1 && shift && need_database "$database"
    for name; do
        test_expect_success "$name.t" "CMS_TEST_DATABASE=$database prove --failures \"\$SOURCE_DIR/tests/e2e/$name.t\" >&4"
    done
}

test -z "$CMS_TEST_DATABASE" || { need_database "$CMS_TEST_DATABASE" && use_database "$CMS_TEST_DATABASE"; }
