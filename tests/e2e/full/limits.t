#!/bin/sh
test_description='crowds, floods and endless input cost other senders nothing, and the manager under 300 MB'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/access-lib.sh"

if test "$(prlimit --nofile -o HARD --noheadings --raw)" -lt 12000; then
    skip_all='needs a limit of 12,000 open files'
    test_done
fi

RELP_OPEN='1 open 30 relp_version=0
commands=syslog
'

# A new process, so that its peak is that of one case. The cap only keeps a failure from harming the machine.
fresh_manager() {
    kill_daemon logmgrd && : >"$STACK/log/logmgrd.log" && resume_stack >/dev/null && prlimit -p "$(daemon_pid logmgrd)" --data=4000000000
}

stayed_small() {
    peak=$(awk '$1 == "VmHWM:" { print int($2 * 1024 / 1e6) }' "/proc/$(daemon_pid logmgrd)/status") &&
        echo "peak: $peak MB" && test "$peak" -lt 300
}

# crowd FILE PORT COUNT [OPTION]...: each connection sends the file.
crowd() {
    rm -f crowd.out && sent=$1 && shift &&
        in_background sh -c 'exec python3 "$@" <"$0" >crowd.out' "$sent" "$SOURCE_DIR/tests/e2e/crowd.py" "$@" &&
        CROWD=$! && wait_until 300 grep -q ready crowd.out
}

# A newcomer on each way in, and a search that finds them all.
others_are_served() {
    round=$((${round:-0} + 1)) && word=bystander${round}x &&
        echo "<14>$word tcp" | timeout 20 python3 "$SOURCE_DIR/tests/e2e/send.py" tcp "$SYSLOG_PORT" &&
        echo "<14>$word udp" | send udp "$SYSLOG_PORT" &&
        echo "<14>$word tls" | timeout 20 python3 "$SOURCE_DIR/tests/e2e/send.py" tls "$TLS_PORT" &&
        echo "<14>$word relp" | timeout 20 relp-send 127.0.0.1 "$RELP_PORT" &&
        for url in "http://127.0.0.1:$HTTP_PORT" "$MANAGER"; do
            printf '{"message":"%s %s"}%1000000s\n' "$word" "$url" '' >upload &&
                output_is 200 status_of "$url/v1/log" -m 20 -H "$BEARER" --data-binary @upload || return
        done && wait_until count_is 6 "$word"
}

# survives FILE PORT COUNT [OPTION]...
survives() {
    fresh_manager && crowd "$@" && others_are_served && stayed_small
    survived=$? && kill "$CROWD" && return $survived
}

# closed_are FIRST LAST: of a crowd with --tell.
closed_are() {
    output_is "$(seq "$1" "$2")" sh -c 'sed -n "s/ closed$//p" crowd.out | sort -n'
}

# upload_gives STATUS URL FILE [CURL_OPTION]...
upload_gives() {
    wanted=$1 url=$2 body=$3 && shift 3 &&
        output_is "$wanted" curl -q -sS -m 120 --cacert ca.pem -o answer -w '%{http_code}' -H "$BEARER" -X POST -T "$body" "$@" "$url"
}

# padded TEXT BYTES: a body with one record.
padded() {
    printf '{"message":"%s"}' "$1" && head -c $(($2 - ${#1} - 14)) /dev/zero | tr '\0' ' '
}

logged() {
    wait_until 90 grep -q "$1" "$STACK/log/logmgrd.log"
}

test_expect_success 'start a manager with every kind of input' '
    start_tls_stack && TLS_PORT=$(free_port) && RELP_TLS_PORT=$(free_port) && MUTUAL_PORT=$(free_port) &&
    BEARER="Authorization: Bearer $(cat stack/token)" &&
    add_input "type = \"tls\"; address = \"127.0.0.1\"; port = $TLS_PORT; $(tls_group)" &&
    add_input "type = \"relp\"; address = \"127.0.0.1\"; port = $RELP_TLS_PORT; $(tls_group)" &&
    add_input "type = \"relp\"; address = \"127.0.0.1\"; port = $MUTUAL_PORT; $(tls_group "ca_file = \"$HOME/ca.pem\";")" &&
    head -c 40000 /dev/zero | tr "\\0" x >long
'

test_expect_success '10,000 TCP senders that never end a line' '
    { printf "100000 <14>" && cat long; } >frame && survives frame $SYSLOG_PORT 10000 --drip
'

test_expect_success '10,000 TLS senders that never end the handshake' '
    survives /dev/null $TLS_PORT 10000 --tls
'

test_expect_success '10,000 RELP connections that say nothing' '
    survives /dev/null $RELP_PORT 10000
'

test_expect_success '10,000 RELP sessions that never end a frame' '
    { printf "%s2 syslog 100000 " "$RELP_OPEN" && cat long; } >frame && survives frame $RELP_PORT 10000 --drip &&
    logged "unfinished frames take too much memory"
'

test_expect_success '10,000 RELP connections that never end the TLS handshake' '
    survives /dev/null $RELP_TLS_PORT 10000 --tls && logged "closed a session"
'

test_expect_success 'past 2,048 RELP sessions over TLS, the quietest make way' '
    printf %s "$RELP_OPEN" >frame && fresh_manager && crowd frame $RELP_TLS_PORT 300 --ca ca.pem --tell &&
    wait_until grep "^300 .*200 OK" crowd.out && mv crowd.out quiet.out &&
    echo "2 syslog 14 <14>latecomer." >>frame && crowd frame $RELP_TLS_PORT 2048 --ca ca.pem --tell &&
    wait_until count_is 2048 latecomer && wait_until output_is 300 grep -c closed quiet.out &&
    logged "too many sessions use TLS" &&
    status_is ".inputs[] | select(.address | endswith(\":$RELP_TLS_PORT\")) | [.connections, .refused] | @csv" 2048,300 &&
    others_are_served && stayed_small && ! grep closed crowd.out && kill $CROWD
'

test_expect_success '30,000 RELP senders that have forgotten TLS leave nothing behind' '
    fresh_manager && timeout 300 python3 -c "if True:
        import contextlib, socket, sys
        for _ in range(300):
            senders = []
            for _ in range(100):
                senders.append(socket.create_connection((\"127.0.0.1\", $MUTUAL_PORT)))
                senders[-1].sendall(sys.argv[1].encode())
            for sock in senders:
                with sock, contextlib.suppress(ConnectionResetError):
                    sock.recv(1)" "$RELP_OPEN" &&
    logged "TLS handshake failed" && others_are_served && stayed_small && test "$peak" -lt 100
'

test_expect_success 'a RELP sender that reads no acknowledgements is cut off' '
    fresh_manager && test_expect_code 1 timeout 60 python3 -c "if True:
        import itertools, socket, sys
        sock = socket.create_connection((\"127.0.0.1\", $RELP_PORT))
        sock.sendall(sys.argv[1].encode())
        for first in itertools.count(2, 1000):
            sock.sendall(b\"\".join(b\"%d syslog 0\\n\" % n for n in range(first, first + 1000)))" "$RELP_OPEN" &&
    logged "does not read its acknowledgements" && stayed_small
'

test_expect_success '10,000 strangers that never end an HTTP body' '
    { printf "POST /v1/log HTTP/1.1\\r\\nContent-Length: 8000000\\r\\n\\r\\n" && cat long; } >request &&
    survives request $HTTP_PORT 10000 --drip && logged "too many large requests"
'

test_expect_success 'strangers whose headers are tiny and many' '
    { printf "GET / HTTP/1.1\\n" && yes a: | head -n 20000; } >request && survives request $HTTP_PORT 1000
'

test_expect_success '10,000 strangers that never end an HTTP header' '
    printf "GET /v1/status HTTP/1.1\\r\\nSlow: " >request && survives request $HTTP_PORT 10000 --drip &&
    logged "too many connections have shown no credentials"
'

test_expect_success '10,000 strangers that never end the HTTPS handshake' '
    survives /dev/null ${MANAGER##*:} 10000 --tls
'

test_expect_success '3,000 strangers that end the HTTPS handshake and say nothing' '
    survives /dev/null ${MANAGER##*:} 3000 --ca ca.pem && logged "too many connections have shown no credentials"
'

test_expect_success 'past 64 MiB of unfinished uploads with a token, the newest are refused' '
    { printf "POST /v1/log HTTP/1.1\\r\\n%s\\r\\nContent-Length: 8000000\\r\\n\\r\\n" "$BEARER" && padded unfinished 7000000; } >request &&
    fresh_manager && crowd request $HTTP_PORT 12 --whole --tell && wait_until closed_are 10 12 &&
    logged "too many large requests are arriving" && others_are_served
'

test_expect_success 'an upload that has stalled makes way, and none of it is stored' '
    padded patient 7000000 >body && wait_until 60 upload_gives 200 "http://127.0.0.1:$HTTP_PORT/v1/log" body &&
    wait_until grep -x "1 closed" crowd.out && grep "^1 .* 503 .*too many large requests" crowd.out &&
    status_is ".http.connections >= 8" true && kill $CROWD &&
    wait_until count_is 1 patient && count_is 0 unfinished && stayed_small
'

test_expect_success 'the uploads of strangers take no room from those with a token' '
    { printf "POST /v1/log HTTP/1.1\\r\\nContent-Length: 8000000\\r\\n\\r\\n" && padded unfinished 7000000; } >request &&
    fresh_manager && crowd request $HTTP_PORT 12 --whole --tell && wait_until closed_are 5 12 &&
    padded welcome 8388608 >body && upload_gives 200 "$MANAGER/v1/log" body && closed_are 5 12 &&
    kill $CROWD && stayed_small
'

test_expect_success 'a body may have 8 MiB, in chunks too, and on a mirror 128 MiB' '
    padded excess 8388609 >body && upload_gives 413 "$MANAGER/v1/log" body && grep "over 8 MiB" answer &&
    upload_gives 413 "$MANAGER/v1/log" - <body && grep "over 8 MiB" answer && count_is 0 excess &&
    padded excess $((128 << 20)) >body && upload_gives 400 "$MIRROR/v1/node/set" body &&
    echo >>body && upload_gives 413 "$MIRROR/v1/node/set" body && grep "over 128 MiB" answer
'

test_expect_success 'an endless line, a flooding host and 300,000 new names, all at once' '
    fresh_manager &&
    in_background timeout 60 sh -c "tr \"\\\\0\" x </dev/zero | python3 \"\$0\" tcp $SYSLOG_PORT" "$SOURCE_DIR/tests/e2e/send.py" &&
    endless=$! &&
    in_background timeout 60 sh -c "yes \"<14>1 - noisy flood - - - again\" | python3 \"\$0\" tcp $SYSLOG_PORT" "$SOURCE_DIR/tests/e2e/send.py" &&
    flood=$! && seq -f "<14>1 - new%.0f names - - - hello" 300000 | send tcp $SYSLOG_PORT &&
    others_are_served && kill $endless $flood && wait_until 60 count_is 300000 -t names &&
    status_is .intake.truncated 1 && status_is .intake.dropped 0 && stayed_small
'

test_done
