#!/bin/sh
test_description='cms up and cms down run a private stack'
. "$(dirname "$0")/lib.sh"

pids() {
    cat "$STACK/run/mariadbd.pid" "$STACK/run/logmgrd.pid" "$STACK"/run/stated-*.pid "$STACK/run/triggerd.pid"
}

all_gone() {
    while read -r pid; do is_gone "$pid" || return; done <"$1"
}

# round_trip DIR: a line goes in, and comes out through the manager and through SQL.
round_trip() {
    cms --config "$1/cms.conf" log 'round trip' &&
        output_is 'round trip' cms --config "$1/cms.conf" search --raw -n 1 trip &&
        output_is 'round trip' cms --config "$1/cms.conf" sql 'SELECT DISTINCT message FROM log'
}

test_expect_success 'up makes the folder, picks ports and prints them' '
    STACK=$PWD/a/b && cms up --dir a/b 7>held | cat >out &&
    eval "$(sed -n "s/^To use it: //p" out)" && test "$CMS_CONFIG" = "$STACK/cms.conf" &&
    SYSLOG_PORT=$(awk "/^  syslog/ { print \$NF }" out) && RELP_PORT=$(awk "/^  RELP/ { print \$NF }" out) &&
    HTTP_PORT=$(awk "/^  HTTP/ { print \$NF }" out) &&
    logger -n 127.0.0.1 -P "$SYSLOG_PORT" -d by-udp && logger -n 127.0.0.1 -P "$SYSLOG_PORT" -T by-tcp &&
    is_listening "$RELP_PORT" && wait_until count_is 2 by- &&
    curl -fsS -H "Authorization: Bearer $(cat "$STACK/token")" "http://127.0.0.1:$HTTP_PORT/v1/status"
'

test_expect_success 'the link to the page has a token that reads, and changes nothing' '
    grep -Fx "Web page: http://127.0.0.1:$HTTP_PORT/#token=$(cat "$STACK/reader-token")" out &&
    ! grep -Ff "$STACK/token" out && output_is 600 stat -c %a "$STACK/reader-token" &&
    set -- -H "Authorization: Bearer $(cat "$STACK/reader-token")" -sS -o answer -w "%{http_code}" &&
    output_is 200 curl "$@" "http://127.0.0.1:$HTTP_PORT/v1/search" && grep by-udp answer &&
    output_is 403 curl "$@" -d "{}" "http://127.0.0.1:$HTTP_PORT/v1/node/set"
'

test_expect_success 'a token that was given a higher role stays out of the link' '
    cp "$CMS_CONFIG" saved && test_when_finished "cat saved >\"\$CMS_CONFIG\"" &&
    edit_config "{ sub(/\"reader\"/, \"\\\"admin\\\"\"); print }" &&
    cms up | grep -Fx "Web page: http://127.0.0.1:$HTTP_PORT/"
'

test_expect_success 'the daemons lead their own sessions, hold none of our files, and listen on loopback' '
    for pid in $(pids); do
        output_is "$pid" cut -d " " -f 6 "/proc/$pid/stat" && ! ls -l "/proc/$pid/fd" | grep /held || return
    done &&
    ss -Hltunp >sockets && ! grep "pid=$(daemon_pid mariadbd)," sockets &&
    grep "pid=$(daemon_pid logmgrd)," sockets >ours && ! grep -v -e " 127.0.0.1:" -e " \[::1\]:" ours
'

test_expect_success 'nothing is written outside the folder, and secrets and data are private' '
    output_is b ls -A a && ls -l "/proc/$(daemon_pid mariadbd)/fd" | grep -F "$STACK/db/tmp/" &&
    output_is "600 700 700 700 755 644" \
        sh -c "cd a/b && stat -c %a token db journal log run cms.conf | xargs"
'

test_expect_success ROOT 'another user can log, but reaches neither the token nor the database' '
    cp "$BUILD_DIR/bin/cms" . && as_nobody ./cms log from-nobody && count_is 1 from-nobody &&
    test_must_fail as_nobody cat "$STACK/token" &&
    test_expect_code 2 as_nobody ./cms sql "SELECT 1" &&
    test_expect_code 2 as_nobody ./cms down &&
    test_expect_code 2 as_nobody ./cms up 2>err && grep "another user" err
'

test_expect_success 'up again starts nothing, and mends a wrong pid file' '
    pids >before && echo $$ >"$STACK/run/logmgrd.pid" && rm "$STACK/run/mariadbd.pid" &&
    cms up >out && grep "already up" out && grep "port $RELP_PORT" out && pids | test_cmp before -
'

test_expect_success 'right after kill -9, up starts only that daemon' '
    manager=$(daemon_pid logmgrd) && kill -9 "$(daemon_pid mariadbd)" && cms up &&
    output_is "$manager" daemon_pid logmgrd && output_is 1 cms sql "SELECT 1" &&
    database=$(daemon_pid mariadbd) && kill -9 "$manager" && cms up &&
    output_is "$database" daemon_pid mariadbd && count_is 2 by-
'

test_expect_success 'another port is refused while the stack runs' '
    new_port=$(free_port) && cp "$CMS_CONFIG" saved &&
    test_expect_code 2 cms up --syslog-port "$new_port" 2>err && grep "$SYSLOG_PORT.*cms down" err &&
    test_cmp saved "$CMS_CONFIG" && cms up --syslog-port "$SYSLOG_PORT"
'

test_expect_success 'down stops everything, and may be repeated' '
    pids >before && cms down && all_gone before && ! ls "$STACK"/run/*.pid &&
    cms down >out && grep "already down" out
'

test_expect_success 'a stale pid file makes neither down signal a stranger nor up skip a daemon' '
    in_background sleep 600 && stranger=$! &&
    echo $stranger | tee "$STACK/run/logmgrd.pid" >"$STACK/run/mariadbd.pid" && cms down &&
    echo $stranger | tee "$STACK/run/logmgrd.pid" >"$STACK/run/mariadbd.pid" && cms up &&
    count_is 2 by- && cms down && ! is_gone $stranger
'

test_expect_success 'a new port is applied, and edits are kept' '
    echo "# mine: $SYSLOG_PORT" >>"$CMS_CONFIG" && set_setting store window_records 50 &&
    sed "/type/s/$SYSLOG_PORT/$new_port/" "$CMS_CONFIG" >expected && cp "$STACK/token" token &&
    cms up --syslog-port "$new_port" && test_cmp expected "$CMS_CONFIG" && test_cmp token "$STACK/token" &&
    is_listening "$new_port" && ! is_listening "$SYSLOG_PORT"
'

test_expect_success 'a busy port is named, nothing is left running, and another port helps' '
    test_expect_code 2 cms up --dir busy --relp-port "$RELP_PORT" 2>err && cat err &&
    grep "$RELP_PORT.*in use" err && cms down --dir busy | grep "already down" &&
    cms up --dir busy --relp-port "$(free_port)" && cms down --dir busy
'

test_expect_success 'a daemon that fails is quoted' '
    echo "no-such-option = 1" >>busy/my.cnf &&
    test_expect_code 2 cms up --dir busy 2>err && grep no-such-option err
'

test_expect_success 'my.cnf may come from any editor, and an empty one opens no port' '
    printf "\357\273\277[mariadbd]\rwait-timeout = 4321" >busy/my.cnf && cms up --dir busy &&
    output_is 4321 cms sql --config busy/cms.conf "SELECT @@global.wait_timeout" && cms down --dir busy &&
    : >busy/my.cnf && cms up --dir busy &&
    output_is 1 cms sql --config busy/cms.conf "SELECT @@skip_networking" && cms down --dir busy
'

test_expect_success 'two at once start one stack' '
    { cms up --dir twice >first & } && cms up --dir twice >second && wait $! &&
    output_is 1 sh -c "cat first second | grep -c \"already up\"" && round_trip twice && cms down --dir twice
'

test_expect_success 'an interrupted first run can be repeated' '
    { cms up --dir cut & } && victim=$! &&
    until test -e cut/db/data.new/ibdata1 || is_gone $victim; do :; done && kill -9 $victim &&
    cms up --dir cut && round_trip cut && cms down --dir cut
'

test_expect_success 'the path may be long and odd, and the stack may be moved' '
    odd="it'\''s \"a\" b:c\\d#e \$f/$(printf %0200d 0)" &&
    cms up --dir "$odd" >out && round_trip "$odd" &&
    (eval "$(sed -n "s/^To use it: //p" out)" && cms down | grep -F "$odd is down") &&
    mv "$odd" moved && cms up --dir moved && count_is 1 --config moved/cms.conf trip && cms down --dir moved
'

test_expect_success 'the default stack works under a private home, and commands find it' '
    mkdir -m 700 private && (
        unset CMS_CONFIG && HOME=$PWD/private && umask 077 && cms up >out &&
        output_is 755 stat -c %a private/.local/state/cms/run &&
        { test -e /etc/cms/cms.conf || { ! grep CMS_CONFIG out && cms status; }; } &&
        echo >site.conf && (for command in up demo down; do
            test_expect_code 2 cms --config typo/cms.conf $command 2>err && grep "typo/cms.conf is no" err &&
                test_expect_code 2 cms $command --config site.conf || exit
        done) &&
        round_trip private/.local/state/cms && cms down | grep "is down"
    )
'

test_expect_success ROOT 'an ordinary user can run a stack, as its admin' '
    cp "$BUILD_DIR"/bin/cms-* . && install -d -o nobody theirs &&
    as_nobody env PATH=/usr/bin:/bin ./cms up --dir theirs &&
    as_nobody ./cms compact --config theirs/cms.conf && as_nobody ./cms down --dir theirs
'

test_expect_success 'mistakes are errors with a cause' '
    test_expect_code 2 cms down --dir nowhere 2>err && grep "no stack in nowhere" err && ! test -e nowhere &&
    test_expect_code 2 cms up --dir "" 2>err && grep empty err &&
    test_expect_code 2 cms up --dir saved 2>err && grep "Not a directory" err &&
    test_expect_code 2 cms up --dir x --http-port 70000 2>err && grep 70000 err &&
    test_expect_code 2 cms up --dir x --http-port 7000 --relp-port 7000 2>err && grep different err &&
    test_expect_code 2 cms up --dir "$(printf %0250d/%0250d 0 0)" 2>err && grep "at most 400" err
'

test_done
