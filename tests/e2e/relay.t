#!/bin/sh
test_description='relays forward their journals exactly once'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/access-lib.sh"
. "$SOURCE_DIR/tests/e2e/relay-lib.sh"

# relay_conf NAME PARENTS [LOGMGR_SETTINGS [JOURNAL_SETTINGS]]
relay_conf() {
    test -f "$1.pem" || make_certificate "$1" "relay-$1.example" ca
    cat >"$1.conf" <<-END
	client = { managers = "unix:$1.sock"; tls = { ca_file = "ca.pem"; cert_file = "$1.pem"; key_file = "$1.key"; }; };
	access = { relays = "relay*.example"; $(tls_group 'ca_file = "ca.pem";') };
	logmgr = { parent = [ $2 ]; ${3:-listen = \"unix:$1.sock\";} journal = { dir = "$1.journal"; $4 }; };
	END
}

# relay_is NAME JQ_PATH VALUE
relay_is() {
    output_is "$3" relay_value "$1" "$2"
}

relay_value() {
    curl -sS --unix-socket "$1.sock" http://cms/v1/status | jq -r "$2"
}

start_relay() {
    in_background cms-logmgrd --config "$1.conf" 2>>"$1.log" && echo $! >"$1.pid" &&
        wait_until relay_is "$1" .daemon logmgrd
}

kill_relay() {
    kill -s "${2:-KILL}" "$(cat "$1.pid")" && wait_until is_gone "$(cat "$1.pid")"
}

drained() {
    for name; do wait_until relay_is "$name" .relay.lag_records 0 || return; done
}

# In minutes, rounded down to tens.
delays_of() {
    cms search --json "$@" | jq -rs 'map(.fields.delay_minutes // 0 | tonumber / 10 | floor * 10) | sort | join(" ")'
}

api_at_leaf() {
    leaf_path=$1 && shift && curl -fsS --unix-socket leaf.sock "$@" "http://cms$leaf_path"
}

start_proxy() {
    in_background python3 "$SOURCE_DIR/tests/e2e/drop_reply.py" proxy.sock "$STACK/run/logmgrd.sock" drop &&
        wait_until test -S proxy.sock
}

test_expect_success 'a relay needs TLS and no database' '
    start_tls_stack && relay_conf bad "\"head:8514\"" &&
    fails_with "only over TLS" cms-logmgrd --check --config bad.conf &&
    relay_conf bad "" && fails_with "at least one address" cms-logmgrd --check --config bad.conf &&
    relay_conf bad "\"$MANAGER\"" && cms-logmgrd --check --config bad.conf &&
    echo "database = { name = \"cms\"; };" >>bad.conf &&
    fails_with "stores nothing" cms-logmgrd --check --config bad.conf
'

test_expect_success 'a chain of two keeps origin, trust, history, repeats and bytes' '
    mid_port=$(free_port) && MID=https://localhost:$mid_port && leaf_port=$(free_port) && tcp_port=$(free_port) &&
    relay_conf mid "\"$MANAGER\"" "listen = [ \"unix:mid.sock\", \"$MID\" ];" && start_relay mid &&
    relay_conf leaf "\"$MID\"" "listen = [ \"unix:leaf.sock\", \"https://localhost:$leaf_port\" ];
        inputs = ( { type = \"tcp\"; port = $tcp_port; } );" && start_relay leaf &&
    printf "<13>1 - n7 same - - - again \377\n%.0s" 1 2 3 | send tcp $tcp_port &&
    cms_as leaf log -w n8 --field k=v "of a writer" &&
    echo "{\"message\":\"of old\",\"time\":\"2005-01-02T03:04:05Z\",\"count\":4}" | cms_as leaf import - &&
    wait_until count_is 3 -t same && drained leaf mid &&
    output_is "n7 tcp:127.0.0.1 false" stamp_of -t same -n 1 &&
    output_is "$(printf "again \377\n%.0s" 1 2 3)" cms search -t same --raw && status_is .store.folded 2 &&
    output_is "n8 unix:$(id -un) true" stamp_of --field k=v && count_is 4 "of old" --until 2006-01-01 &&
    api "/v1/tail?text=of+old&until=0s&cursor=$(api "/v1/tail?limit=0&until=0s" | jq -rs ".[0].cursor[:17]")0000000000000000" |
        grep "\"imported\":true"
'

test_expect_success 'an agent is known by its certificate, and its heartbeat reaches the mirror' '
    echo "client = { managers = \"https://localhost:$leaf_port\";
        tls = { ca_file = \"ca.pem\"; cert_file = \"node.pem\"; key_file = \"node.key\"; }; };" >n1.conf &&
    cms_as n1 log -w n1 "of an agent" && fails_with "may not speak for" cms_as n1 log -w n2 forged &&
    wait_until output_is "n1 agent:n1.cluster.example true" stamp_of "of an agent" &&
    set -- --cert node.pem --key node.key &&
    output_is 403 status_of "https://localhost:$leaf_port/v1/relay?format=1&journal=1&waiting=0" -d "" "$@" &&
    output_is 200 status_of "https://localhost:$leaf_port/v1/agents?from=a" "$@" \
        -d "{\"node\":\"n1\",\"age_ms\":0,\"beat\":{\"agent\":\"a\",\"state\":\"drain\",\"reason\":\"fan\"}}" &&
    wait_until output_is n1 cms nodes --state drain --nodeset
'

test_expect_success 'a made token works at a relay, also after a restart with its parent away' '
    cms token create agents -w n1 --dir tokens &&
    echo "client = { managers = \"https://localhost:$leaf_port\"; token_file = \"tokens/n1.token\";
        tls = { ca_file = \"ca.pem\"; }; };" >token.conf && wait_until cms_as token log -w n1 "by token" &&
    kill_relay mid && kill_relay leaf && start_relay leaf && cms_as token log -w n1 "by token again" && start_relay mid &&
    drained leaf mid && output_is "n1 agent:n1 true" stamp_of "by token again"
'

test_expect_success 'a relay serves tails and status, and sends searches to the head' '
    output_is "of a writer" cms_as leaf tail --field k=v --until 0s --raw &&
    fails_with "ask the head" cms_as leaf tail --job 1 &&
    for command in "search x" nodes "job 1" compact "token list"; do
        fails_with "belong to the head" cms_as leaf $command || return
    done &&
    drained leaf && cms_as leaf status >shown && grep "lag  *records 0" shown && grep "parent  *$MID, active" shown &&
    cms status | grep "child  *relay-mid.example, received"
'

test_expect_success 'a backlog says how long it waited, at all hops and whatever their clocks show' '
    kill_relay mid TERM && kill_relay leaf TERM && echo -18000 >behind && export CMS_CLOCK_FILE="$PWD/behind" &&
    start_relay leaf && cms_as leaf log "waited for hours" &&
    api_at_leaf "/v1/log?sent=1000000600000000" -d "{\"message\":\"waited twice\",\"received\":\"2001-09-09T01:46:40Z\"}" &&
    kill_relay leaf && echo -10800 >behind && start_relay leaf && unset CMS_CLOCK_FILE && cms_as leaf log "waited not" &&
    start_relay mid && drained leaf mid && kill_relay leaf TERM && start_relay leaf &&
    output_is "0 120 130" delays_of waited
'

test_expect_success 'a damaged batch is refused' '
    api "/v1/relay?format=1&journal=1&waiting=0&channel=1&batch=1" -d "not a batch" | grep "not a relay.s batch" &&
    printf "\011\0\0\0nonsense" | api "/v1/relay?format=1&journal=1&waiting=0&channel=1&batch=1" --data-binary @- |
        grep "damaged"
'

test_expect_success 'fields in any spelling of JSON can be searched, and others are kept as text' '
    python3 "$SOURCE_DIR/tests/e2e/relay_batch.py" spelt "{ \"a\": \"b\", \"cost\": \"\\u20ac\" }" "{}" "{\"n\":1}" "[" |
        api "/v1/relay?format=1&journal=1&waiting=0&channel=1&batch=1" --data-binary @- | grep "\"accepted\":4" &&
    count_is 1 spelt --field a=b --field cost=€ && cms search spelt --json >spelt &&
    output_is "b€ - {\"n\":1} [" jq -rs "map(.fields // {} | add // \"-\") | join(\" \")" spelt
'

test_expect_success 'kill -9 at any level, under load, loses and doubles nothing' '
    { count_until stop | cms_as leaf log -t killed --timeout 60s & } && sender=$! &&
    for victim in leaf mid head mid leaf; do
        wait_until status_is ".intake.received > $(status_value .intake.received)" true &&
        if test $victim = head; then kill_daemon logmgrd && resume_stack
        else kill_relay $victim && start_relay $victim; fi || { touch stop && return 1; }
    done && touch stop && wait $sender && drained leaf mid && has_once killed "$(cat stop)"
'

test_expect_success 'after a lost reply the batch waits for its parent, while later ones go to the next' '
    start_proxy && relay_conf two "\"unix:proxy.sock\", \"$MID\"" && start_relay two &&
    wait_until relay_is two ".relay.parents[0].state" active && touch drop &&
    seq 1 10 | cms_as two log -t doubt && wait_until relay_is two ".relay.parents[0].in_doubt" 10 &&
    seq 11 20 | cms_as two log -t doubt && wait_until has_once doubt 20 &&
    kill_relay two && start_relay two && seq 21 30 | cms_as two log -t doubt && wait_until has_once doubt 30 &&
    wait_until relay_is two .relay.lag_records 10 && cms_as two status | grep "failing, records in doubt 10" &&
    rm drop && start_proxy && drained two mid && has_once doubt 30 &&
    wait_until relay_is two ".relay.parents[0].state" active
'

test_expect_success 'a parent that gets another address still knows its batch' '
    touch drop && seq 31 40 | cms_as two log -t doubt && wait_until relay_is two ".relay.parents[0].in_doubt" 10 &&
    kill_relay two TERM && relay_conf two "\"unix:$STACK/run/logmgrd.sock\"" && start_relay two &&
    drained two && has_once doubt 40 && grep "no longer listed" two.log
'

test_expect_success 'a full relay holds its senders back, and keeps all until the parent has it' '
    kill_relay mid TERM && relay_conf small "\"$MID\"" "" "max_size = \"1M\"; keep_size = \"0\";" &&
    start_relay small && seq 40000 >numbers &&
    { cms_as small log -t full --timeout 60s <numbers & } && sender=$! &&
    wait_until relay_is small "any(.problems[]; test(\"journal is full\"))" true && ! is_gone $sender &&
    relay_is small ".relay.lag_records > 0" true &&
    start_relay mid && wait $sender && drained small mid && has_once full 40000
'

test_expect_success 'a parent that cannot be verified, or that leads in a circle, gets nothing' '
    relay_conf odd "\"https://127.0.0.1:$mid_port\", \"unix:odd.sock\"" && start_relay odd &&
    cms_as odd log stuck && wait_until relay_is odd "[.relay.parents[].state] | unique[]" failing &&
    relay_value odd ".problems[]" >problems && grep "address mismatch" problems && grep circle problems &&
    relay_is odd .relay.lag_records 1 && relay_is odd .intake.received 1
'

test_done
