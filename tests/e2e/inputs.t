#!/bin/sh
test_description='the socket inputs: addresses, framing, TLS, reloading, limits and back-pressure'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/inputs-lib.sh"

# refuses INPUT CAUSE: --check names line 2 and the cause.
refuses() {
    printf 'database = { socket = "none"; }; logmgr = { journal = { dir = "j"; }; inputs = (\n{ %s } ); };\n' \
        "$1" >bad.conf &&
        test_expect_code 2 cms-logmgrd --check --config bad.conf 2>err &&
        grep "bad.conf:2: .*$2" err
}

# input_is PORT TYPE KEY VALUE: about one input in the status.
input_is() {
    status_is ".inputs[] | select(.type == \"$2\" and (.address | endswith(\":$1\"))) | .$3" "$4"
}

# hold_connection ARGUMENT...: descriptor 7 then feeds a sender that stays connected.
hold_connection() {
    rm -f held && mkfifo held &&
        in_background sh -c 'exec python3 "$@" <held' sh "$SOURCE_DIR/tests/e2e/send.py" "$@" && exec 7>held
}

test_expect_success 'a bad entry is refused with its line and cause' '
    make_certificates &&
    refuses "type = \"smtp\";" "unknown input type .smtp." &&
    refuses "port = 514;" "needs a type" &&
    refuses "type = \"tcp\"; prot = 514;" "prot" &&
    refuses "type = \"udp\"; glob = \"*\";" "glob. does not apply to a udp input" &&
    refuses "type = \"tcp\"; port = 65536;" "65535" &&
    refuses "type = \"tcp\"; timezone = \"Mars/Olympus\";" "Mars/Olympus" &&
    refuses "type = \"tcp\"; }, { type = \"relp\"; address = \"*\"; port = 514;" "taken by an earlier tcp" &&
    refuses "type = \"tls\";" "tls" &&
    refuses "type = \"tls\"; $(tls_group "peers = [ \"n1\" ];")" "peers needs ca_file" &&
    refuses "type = \"relp\"; $(tls_group "ca_file = \"lost.pem\";")" "lost.pem: No such file" &&
    refuses "type = \"file\"; glob = \"*\"; format = \"csv\";" "csv" &&
    refuses "type = \"file\"; glob = \"*\"; host_regex = \"(\";" "bad host_regex"
'

test_expect_success 'start a stack with more inputs' '
    start_stack && TLS_PORT=$(free_port) && MUTUAL_PORT=$(free_port) && TRUSTED_PORT=$(free_port) &&
    add_input "type = \"unix\"; path = \"$HOME/log.sock\";" &&
    add_input "type = \"tcp\"; port = $TRUSTED_PORT; trusted = true; timezone = \"+05:45\";" &&
    add_input "type = \"tls\"; port = $TLS_PORT; $(tls_group)" &&
    add_input "type = \"tls\"; port = $MUTUAL_PORT;
        $(tls_group "ca_file = \"$HOME/ca.pem\"; peers = [ \"*.cluster.example\" ];")" &&
    reload_manager && status_is ".inputs | length" 7
'

test_expect_success 'a Unix input may lie deeper than a socket address reaches' '
    deep=$HOME/$(printf "%0120d" 0) && mkdir "$deep" && cp "$CMS_CONFIG" shallow.conf &&
    add_input "type = \"unix\"; path = \"$deep/log.sock\";" && reload_manager &&
    (cd "$deep" && logger -u log.sock from-the-deep) && wait_until count_is 1 from-the-deep &&
    cp shallow.conf "$CMS_CONFIG" && reload_manager && test ! -e "$deep/log.sock"
'

test_expect_success 'nothing listens beyond loopback' '
    for port in $SYSLOG_PORT $RELP_PORT $TLS_PORT; do ss -Hltun "sport = :$port"; done >sockets &&
    test "$(grep -c " 127.0.0.1:" sockets)" = 4 &&
    ! grep -v " 127.0.0.1:\| \[::1\]:" sockets
'

test_expect_success 'RELP queues as many new connections as TCP does' '
    ss -Hltn "sport = :$SYSLOG_PORT or sport = :$RELP_PORT" >listeners &&
    output_is "$(cat /proc/sys/net/core/somaxconn)" sh -c "tr -s \" \" <listeners | cut -d\" \" -f3 | sort -u"
'

test_expect_success 'logger feeds UDP, both TCP framings and the Unix socket' '
    logger -n 127.0.0.1 -P $SYSLOG_PORT -d -t probe -p local3.err via-udp &&
    logger -n 127.0.0.1 -P $SYSLOG_PORT -T -t probe --rfc3164 via-lines &&
    logger -n 127.0.0.1 -P $SYSLOG_PORT -T -t probe --octet-count via-counts &&
    logger -u log.sock -t probe via-unix &&
    wait_until count_is 4 -t probe &&
    record_is via-udp "[.origin, .facility, .severity, .trusted] | join(\" \")" "udp:127.0.0.1 local3 err false" &&
    record_is via-counts "[.origin, .message] | join(\" \")" "tcp:127.0.0.1 via-counts" &&
    record_is via-unix "[.origin, .host] | join(\" \")" "unix:$(id -un) $(uname -n)"
'

test_expect_success IPV6 'IPv6 senders are known by their address' '
    echo "<14>six udp" | send udp $SYSLOG_PORT --ipv6 &&
    echo "<14>six tcp" | send tcp $SYSLOG_PORT --ipv6 &&
    echo "<14>six relp" | relp-send ::1 $RELP_PORT &&
    for kind in udp tcp relp; do
        wait_until record_is "six $kind" "[.origin, .host] | join(\" \")" "$kind:::1 ::1" || return 1
    done
'

test_expect_success 'trust and the time zone belong to the input' '
    echo "<14>Nov 17 2025 08:15:30 n1 clock: kathmandu" | send tcp $TRUSTED_PORT &&
    wait_until record_is kathmandu "[.time, .trusted] | join(\" \")" "2025-11-17T02:30:30.000000Z true"
'

test_expect_success 'a datagram is one message, and an empty one is none' '
    printf "" | send udp $SYSLOG_PORT && printf "\r\n" | send udp $SYSLOG_PORT &&
    printf "<14>n1 dump[1]: upper\nlower\n" | send udp $SYSLOG_PORT &&
    wait_until record_is upper ".message | tojson" "\"upper\\nlower\"" &&
    status_is .intake.received "$(cms search --count)"
'

test_expect_success 'an oversize message is cut and flagged, and the next one is whole' '
    { printf "<14>1 - n1 big - - - " && head -c 400000 /dev/zero | tr "\0" x; } >big &&
    { cat big && echo && printf "%d " "$(wc -c <big)" && cat big && echo "<14>1 - n1 big - - - small"; } |
        send tcp $SYSLOG_PORT &&
    { cat big && echo; } | relp-send 127.0.0.1 $RELP_PORT &&
    wait_until count_is 4 -t big &&
    count_is 3 --field truncated=true && record_value xxx ".message | length" >lengths &&
    output_is 65536 sort -u lengths &&
    status_is .intake.truncated 3
'

test_expect_success 'a frame that only a pause or a close ends is stored' '
    hold_connection tcp $SYSLOG_PORT && printf "<14>n1 py[1]: by a NUL\0" >&7 &&
    wait_until record_is "by a NUL" .message "by a NUL" &&
    printf "<14>n1 py[1]: by the close" >&7 && exec 7>&- &&
    wait_until count_is 1 "by the close"
'

test_expect_success 'TLS carries a burst from a sender that closes at once' '
    numbered_lines sealed 20000 | send tls $TLS_PORT && each_once sealed 20000 &&
    record_is "sealed 20000" .origin tls:127.0.0.1
'

test_expect_success 'with a CA and peers, only a signed and named certificate gets in' '
    for identity in stranger forged ""; do
        echo "<14>guest $identity" | send tls $MUTUAL_PORT --identity "$identity" || :
    done &&
    echo "<14>guest plain" | send tcp $MUTUAL_PORT &&
    echo "<14>guest node" | send tls $MUTUAL_PORT --identity node &&
    wait_until input_is $MUTUAL_PORT tls refused 4 &&
    wait_until record_is guest .message "guest node" &&
    grep "refused 127.0.0.1: no name in the certificate" "$STACK/log/logmgrd.log"
'

test_expect_success 'a reload keeps connections and rereads certificates' '
    hold_connection tls $TLS_PORT && echo "<14>kept before" >&7 && wait_until count_is 1 kept &&
    make_certificate manager localhost && reload_manager &&
    echo "<14>kept after" >&7 && exec 7>&- &&
    echo "<14>kept anew" | send tls $TLS_PORT --ca manager.pem &&
    wait_until count_is 3 kept
'

test_expect_success 'a reload that fails leaves the old inputs running' '
    cp "$CMS_CONFIG" good.conf && : >occupied &&
    sed "s/trusted = true/trusted = false/" good.conf >"$CMS_CONFIG" &&
    add_input "type = \"unix\"; path = \"$HOME/occupied\";" && reload_manager &&
    grep "cannot listen on $HOME/occupied" "$STACK/log/logmgrd.log" && test -f occupied &&
    echo "<14>survivor" | send tcp $TRUSTED_PORT && wait_until record_is survivor .trusted true
'

test_expect_success IPV6 'an input that had to make way comes back if its successor fails' '
    cp good.conf "$CMS_CONFIG" && add_input "type = \"tcp\"; address = \"::1\"; port = $HTTP_PORT;" &&
    reload_manager &&
    cp good.conf "$CMS_CONFIG" && add_input "type = \"tcp\"; port = $HTTP_PORT;" && reload_manager &&
    grep "127.0.0.1 port $HTTP_PORT: Address already in use" "$STACK/log/logmgrd.log" &&
    echo "<14>restored" | send tcp $HTTP_PORT --ipv6 && wait_until count_is 1 restored
'

test_expect_success 'a changed input takes over its port' '
    sed "s/trusted = true/trusted = false/" good.conf >"$CMS_CONFIG" && reload_manager &&
    echo "<14>successor" | send tcp $TRUSTED_PORT && wait_until record_is successor .trusted false
'

test_expect_success 'unfinished lines are bounded in all, and cost other senders nothing' '
    hold_connection tcp $TRUSTED_PORT --copies 400 &&
    { printf "<14>1 - n1 endless - - - " && head -c 100000 /dev/zero | tr "\0" y; } >&7 &&
    wait_until cms search -t endless -n 1 >/dev/null &&
    echo "<14>bystander" | send tcp $TRUSTED_PORT && wait_until count_is 1 bystander &&
    input_is $TRUSTED_PORT tcp connections 400 &&
    exec 7>&- && wait_until count_is 400 -t endless
'

test_expect_success 'out of descriptors, connections wait and lose nothing' '
    usual=$(prlimit -p "$(daemon_pid logmgrd)" --nofile -o SOFT --noheadings --raw) &&
    prlimit -p "$(daemon_pid logmgrd)" --nofile=200: &&
    hold_connection tcp $SYSLOG_PORT --copies 300 && echo "<14>crowd" >&7 &&
    wait_until status_is "any(.problems[]; test(\"new connections have to wait\"))" true &&
    exec 7>&- && wait_until count_is 300 crowd &&
    prlimit -p "$(daemon_pid logmgrd)" --nofile="$usual:"
'

test_expect_success 'datagrams that the kernel drops are counted' '
    before=$(status_value ".intake | .received + .dropped") && head -c 60000 big >datagram &&
    kill -s STOP "$(daemon_pid logmgrd)" &&
    { send udp $SYSLOG_PORT --copies 800 <datagram && send udp $SYSLOG_PORT --copies 800 <datagram; } &&
    kill -s CONT "$(daemon_pid logmgrd)" &&
    wait_until status_is ".intake | .received + .dropped" $((before + 1600)) &&
    status_is ".intake.dropped > 0" true
'

test_expect_success 'with the journal full, streams wait and datagrams are dropped' '
    wait_until status_is .store.lag_records 0 && dropped=$(status_value .intake.dropped) &&
    kill_daemon mariadbd && set_setting journal max_size "\"1M\"" && reload_manager &&
    numbered_lines streamed 60000 >streamed && numbered_lines acked 3000 >acked &&
    in_background sh -c "python3 \"$SOURCE_DIR/tests/e2e/send.py\" tcp $SYSLOG_PORT <streamed" &&
    wait_until status_is "any(.problems[]; test(\"journal is full\"))" true &&
    in_background sh -c "relp-send 127.0.0.1 $RELP_PORT <acked && : >all-acked" &&
    echo "<14>unlucky" | send udp $SYSLOG_PORT &&
    wait_until status_is .intake.dropped $((dropped + 1)) &&
    test ! -f all-acked &&
    resume_stack && wait_until test -f all-acked &&
    each_once streamed 60000 && each_once acked 3000 && count_is 0 unlucky
'

test_expect_success 'stopping with the journal full acknowledges nothing unwritten' '
    kill_daemon mariadbd && numbered_lines resent 30000 >resent &&
    in_background sh -c "relp-send 127.0.0.1 $RELP_PORT <resent && : >all-resent" &&
    wait_until status_is "any(.problems[]; test(\"journal is full\"))" true &&
    kill_daemon logmgrd TERM && resume_stack && wait_until test -f all-resent &&
    output_is 30000 sh -c "cms search --raw resent | sort -u | wc -l"
'

test_expect_success 'SIGTERM journals what has arrived' '
    kill -s STOP "$(daemon_pid logmgrd)" &&
    numbered_lines parting 100 | send tcp $SYSLOG_PORT && echo "<14>last datagram" | send udp $SYSLOG_PORT &&
    kill -s TERM "$(daemon_pid logmgrd)" && kill_daemon logmgrd CONT && resume_stack &&
    each_once parting 100 && count_is 1 "last datagram"
'

test_done
