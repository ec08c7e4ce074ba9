#!/bin/sh
test_description='the daemons tell of their own health: /metrics, cms status and their logs'
. "$(dirname "$0")/lib.sh"

# Debian's python3-prometheus-client is for Debian's Python.
if /usr/bin/python3 -c 'import prometheus_client' 2>/dev/null; then test_set_prereq PROMETHEUS; fi

# scrape DAEMON: what Prometheus's own parser makes of its metrics, as JSON lines in ./samples.
scrape() {
    curl -fsS -D head --unix-socket "$STACK/run/$1.sock" http://cms/metrics >metrics &&
        test "$(grep -ci '^content-type:' head)" = 1 && grep -i '^content-type: text/plain; version=0.0.4' head &&
        /usr/bin/python3 -c 'if True:
            import json, sys
            from prometheus_client.parser import text_string_to_metric_families
            families = list(text_string_to_metric_families(sys.stdin.read()))
            series = [(one.name, str(one.labels)) for family in families for one in family.samples]
            assert len(series) == len(set(series)), "a series comes twice"
            for family in families:
                for one in family.samples:
                    print(json.dumps({"name": one.name, "value": one.value, **one.labels}))' <metrics >samples
}

# sample_is NAME VALUE [JQ_CONDITION]
sample_is() {
    output_is "$2" jq "select(.name == \"$1\" and ${3:-true}) | .value + 0" samples
}

shows() {
    cms status >shown
    grep -q -- "$1" shown
}

# An outage that is still open would not be logged anew.
follows_events() {
    shows 'lease *events' && ! grep 'events of' "$STACK/log/stated-1.log" | tail -n 1 | grep -v 'working again'
}

forget_logs() {
    for log in "$STACK"/log/logmgrd.log "$STACK"/log/stated-1.log "$STACK"/log/triggerd.log; do : >"$log"; done
}

# Lines that differ only in their numbers are the same news.
nothing_is_logged_twice() {
    for daemon in logmgrd stated-1 triggerd; do
        tr -d '0-9\000' <"$STACK/log/$daemon.log" | sort | uniq -d >repeats && test_must_be_empty repeats || return
    done
}

# Gives the daemons cause to retry, and some rounds of their own.
keep_trying() {
    for attempt in 1 2 3 4 5 6; do
        cms log --timeout 200ms "attempt $attempt"
        cms search --timeout 200ms --count
        cms node set n1 --timeout 200ms --state drain --reason "attempt $attempt"
        sleep 0.3
    done >/dev/null 2>&1
}

test_expect_success 'start a stack' '
    echo "triggers = ( { name = \"note\"; match = { text = \"attempt\"; }; allow_untrusted = true;
        actions = ( { state = \"suspect\"; reason = \"tried\"; } ); } );" >rules.conf &&
    start_stack && kill_daemon triggerd TERM && cms up --dir "$STACK" --triggers rules.conf && printf "name\\nn1\\n" | cms node import - &&
    add_input "type = \"unix\"; path = \"$HOME/a\\\"b\\\\c\";" && reload_manager && wait_until status_is .ok true
'

test_expect_success PROMETHEUS 'the metrics of a manager have every number of its status' '
    logger -u "a\"b\\c" hello && wait_until count_is 1 hello && scrape logmgrd &&
    sample_is cms_ok 1 && sample_is cms_problems 0 && sample_is cms_store_connected 1 &&
    sample_is cms_journal_max_bytes 4294967296 && sample_is cms_info 1 ".daemon == \"logmgrd\"" &&
    sample_is cms_inputs_received 1 ".type == \"unix\" and (.address | endswith(\"/a\\\"b\\\\c\"))" &&
    status_value "paths(numbers) | map(strings) | \"cms_\" + join(\"_\")" | sort -u >wanted &&
    jq -r .name samples | sort -u | comm -13 - wanted >missing && test_must_be_empty missing
'

test_expect_success PROMETHEUS 'mirrors and the trigger daemon have metrics too' '
    scrape stated-1 && sample_is cms_nodes 1 && sample_is cms_stale 0 && scrape triggerd && sample_is cms_triggers_fired 0
'

test_expect_success 'on TCP, metrics need a token' '
    output_is 401 curl -s -o /dev/null -w "%{http_code}" "http://127.0.0.1:$HTTP_PORT/metrics" &&
    cms token create prometheus --role reader --dir tokens &&
    curl -fsS -H "Authorization: Bearer $(cat tokens/prometheus.token)" "http://127.0.0.1:$HTTP_PORT/metrics" | grep "^cms_ok 1$"
'

test_expect_success 'the journal lasts for its room, at the rate since the start' '
    shows "without the database the journal would last" && api /v1/status >status &&
    jq -e "(now - .process.start_time_seconds + 10) as \$age | .journal |
        (.room_bytes / .bytes) as \$fills | .lasts_seconds >= \$fills * 9.9 and .lasts_seconds <= \$fills * \$age" status
'

test_expect_success 'without the database, cms status says so, and each daemon logs it once' '
    forget_logs && kill_daemon mariadbd && wait_until shows "the database has been away for" &&
    grep "the journal will be full in" shown && keep_trying &&
    grep "database" "$STACK/log/logmgrd.log" && grep "database" "$STACK/log/stated-1.log" &&
    resume_stack && wait_until cms status && grep "database: working again" "$STACK/log/stated-1.log" &&
    nothing_is_logged_twice
'

test_expect_success 'without the manager and the mirror, the others log it once' '
    wait_until follows_events &&
    forget_logs && kill_daemon logmgrd && wait_until test -s "$STACK/log/triggerd.log" && keep_trying &&
    test -s "$STACK/log/stated-1.log" && kill_daemon stated-1 && keep_trying && nothing_is_logged_twice
'

test_done
