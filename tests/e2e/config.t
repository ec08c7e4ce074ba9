#!/bin/sh
test_description='cms-logmgrd checks, reloads and obeys its configuration and signals'
. "$(dirname "$0")/lib.sh"

# refused LINE MESSAGE: a file with LINE as its third line fails the check with MESSAGE.
refused() {
    printf '# a test\nlogmgr = { journal = { dir = "j"; }; };\n%s\n' "$1" >bad.conf &&
        test_expect_code 2 cms-logmgrd --check --config bad.conf 2>err &&
        output_is "cms-logmgrd: bad.conf:3: $2" cat err
}

has_problem() {
    status_is .ok false && status_value '.problems[]' | grep -F "$1"
}

test_expect_success '--help and --version answer; a wrong option is an error' '
    cms-logmgrd --help | grep -e --pid-file && cms-logmgrd --version | grep "^cms-logmgrd [0-9]" &&
    test_expect_code 2 cms-logmgrd --chekc && test_expect_code 2 cms-logmgrd cms.conf
'

test_expect_success 'the sample passes the check, which opens nothing' '
    cms-logmgrd --check --config "$SOURCE_DIR/init/cms.conf" &&
    echo "logmgr = { listen = \"unix:s\"; journal = { dir = \"j\"; }; };" >small.conf &&
    output_is "small.conf: ok" cms-logmgrd --check --config small.conf && ! test -e j && ! test -e s
'

test_expect_success 'the sample is right with its optional settings switched on, and the manual has them all' '
    sed -E "s/^( *)#([^ ])/\1\2/; s,/etc/cms/,,g" "$SOURCE_DIR/init/cms.conf" >full.conf &&
    echo "recognisers = ();" >site-recognisers.conf &&
    echo secret >database.password && echo one >client.token && echo two >dashboard.token &&
    openssl req -x509 -newkey ed25519 -nodes -subj /CN=head -keyout key.pem -out cert.pem && cp cert.pem ca.pem &&
    cms-logmgrd --check --config full.conf &&
    for key in $(grep -v "# " "$SOURCE_DIR/init/cms.conf" | grep -oE "[a-z_]+ =" | tr -d " =" | sort -u); do
        grep -qE "^\.(B|BR|SS) (.* )?$key( |\$)" "$SOURCE_DIR/doc/man/cms.conf.5" || echo "$key"
    done >undocumented && test_must_be_empty undocumented
'

test_expect_success '--check names the file, the line and the cause, in every section' '
    refused "databse = { };" "unknown setting '\''databse'\''; did you mean '\''database'\''?" &&
    advice="is not a host: write NAME, NAME:PORT or [IPV6]:PORT, and several as [ \"db1\", \"db2\" ]" &&
    refused "database = { host = \"db1,db2\"; };" "'\''db1,db2'\'' $advice" &&
    refused "database = { host = [ \"db1\", \"db2:0\" ]; };" "'\''db2:0'\'' $advice" &&
    refused "database = { host = [ ]; };" "the database'\''s host is empty" &&
    refused "database = { host = \"db\"; port = 4294970602; };" "'\''port'\'' must be at most 65535" &&
    refused "client = { timeout = 10s; };" "10s needs double quotes: \"10s\"" &&
    refused "client = { token_file = \"/absent\"; };" "/absent: No such file or directory" &&
    refused "access = { tokens = ( { name = \"a\"; file = \"t\"; role = \"root\"; } ); };" \
        "unknown role '\''root'\''; the roles are reader, writer, operator, admin, agent and relay" &&
    refused "/* access = { };" "the comment that opens here is never closed" &&
    : >empty.conf && test_expect_code 2 cms-logmgrd --check --config empty.conf 2>err &&
    grep "empty.conf:1: the manager needs a journal" err
'

test_expect_success 'it starts without a database, says that it is ready, and ends on SIGINT' '
    echo "database = { socket = \"away.sock\"; };" >>small.conf &&
    in_background python3 -uc "
import socket
supervisor = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
supervisor.bind(\"notify\")
while True:
    print(supervisor.recv(100).decode())" >notices && wait_until test -S notify &&
    in_background env NOTIFY_SOCKET="$PWD/notify" cms-logmgrd --config small.conf --pid-file pid 2>log &&
    manager=$! && wait_until grep READY=1 notices && output_is "$manager" cat pid &&
    curl -fsS --unix-socket s -d "{\"message\":\"kept\"}" http://cms/v1/log &&
    kill -s INT "$manager" && wait "$manager" && wait_until grep STOPPING=1 notices &&
    ! test -e pid && ! test -e s
'

test_expect_success 'a second manager is refused, and disturbs nothing' '
    start_stack && cp "$CMS_CONFIG" good.conf && first=$(daemon_pid logmgrd) &&
    test_expect_code 2 cms-logmgrd --pid-file "$STACK/run/logmgrd.pid" 2>err && grep "already in use" err &&
    status_is .pid "$first" && output_is "$first" daemon_pid logmgrd
'

test_expect_success 'SIGHUP applies a good file' '
    port=$(free_port) && add_input "type = \"tcp\"; port = $port;" && set_setting journal max_size "\"5G\"" &&
    reload_manager && is_listening "$port" && status_is .journal.max_bytes 5368709120 && status_is .ok true
'

test_expect_success 'a bad file leaves every old setting running, and shows in the status' '
    cp good.conf "$CMS_CONFIG" && set_setting search thraeds 2 && reload_manager &&
    has_problem "did you mean '\''threads'\''" && is_listening "$port" &&
    status_is .journal.max_bytes 5368709120
'

test_expect_success 'so does a file whose new input cannot start' '
    cp good.conf "$CMS_CONFIG" && add_input "type = \"tcp\"; port = $HTTP_PORT;" &&
    sed -i "s/role = \"admin\"/role = \"reader\"/" "$CMS_CONFIG" && reload_manager &&
    has_problem "already in use" && is_listening "$port" && status_is .journal.max_bytes 5368709120 &&
    curl -fsS -X POST -H "Authorization: Bearer $(cat "$STACK/token")" "http://127.0.0.1:$HTTP_PORT/v1/compact"
'

test_expect_success 'an included folder does not end the manager' '
    { cat good.conf && echo "@include \"run\""; } >"$CMS_CONFIG" && reload_manager && has_problem "Is a directory"
'

test_expect_success 'settings that need a restart are named until they are put back' '
    sed "s/127.0.0.1:/127.0.0.2:/" good.conf >"$CMS_CONFIG" && set_setting journal dir "\"other\"" &&
    set_setting database timeout 7 && reload_manager &&
    has_problem "a restart is needed to change: journal.dir, database, listen" && ! is_listening "$port" &&
    cp good.conf "$CMS_CONFIG" && reload_manager && status_is .ok true
'

test_expect_success 'SIGTERM stores the open window, with a tail running' '
    in_background api /v1/tail --no-buffer >tail.out 2>&1 && wait_until grep cursor tail.out &&
    seq 500 | cms log -t last && kill_daemon logmgrd TERM &&
    output_is 500 cms sql "SELECT COUNT(*) FROM log WHERE program = '\''last'\''"
'

test_expect_success 'a search that waits for a hung database does not hold up the stop' '
    set_setting database timeout "\"1h\"" && resume_stack && stop_followers && count_is 500 -t last &&
    database=$(daemon_pid mariadbd) && test_when_finished "kill -s CONT $database" && kill -s STOP "$database" &&
    in_background api /v1/search >search.out 2>&1 && wait_until status_is .query.searches 1 &&
    kill_daemon logmgrd TERM && tail -n 1 "$STACK/log/logmgrd.log" | grep stopped &&
    wait_until grep error search.out
'

test_expect_success "nor do the manager's own questions to it" '
    resume_stack && stop_followers && count_is 500 -t last &&
    database=$(daemon_pid mariadbd) && test_when_finished "kill -s CONT $database" && kill -s STOP "$database" &&
    has_question() { ss -Hxp | grep "pid=$database," | awk "\$3 > 0" | grep .; } && wait_until has_question &&
    kill_daemon logmgrd TERM && tail -n 1 "$STACK/log/logmgrd.log" | grep stopped
'

test_done
