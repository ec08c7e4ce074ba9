#!/bin/sh
test_description='a generated cluster in network namespaces survives a cut link and a killed relay'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/relay-lib.sh"

if ! test_have_prereq ROOT || ! unshare --net ip link add probe type veth peer name peer 2>/dev/null; then
    skip_all='needs root and network namespaces'
    test_done
fi

NODES='n1 n2 n3 n4 n5 n6'
HOSTS=$HOME/cms-site/hosts

# on HOST COMMAND...: in its namespace.
on() {
    namespace=/proc/$(cat "$1.namespace")/ns/net && shift && nsenter --net="$namespace" "$@"
}

# add_host HOST ADDRESS [ABOVE]: a namespace with a bridge, which a cable joins to the bridge above.
# Nothing is added to this machine's own network.
add_host() {
    in_background unshare --net sleep 900 && echo $! >"$1.namespace" &&
        wait_until output_is sleep cat "/proc/$!/comm" &&
        on "$1" ip -batch - <<-END || return
	link set lo up
	link add br0 up type bridge
	address add $2/24 dev br0
	END
    test -z "$3" || {
        on "$3" ip link add "to-$1" up master br0 type veth peer name uplink netns "$(cat "$1.namespace")" &&
            on "$1" ip link set uplink up master br0
    }
}

# start HOST PROGRAM ARGUMENT...
start() {
    started=$1.$2 && namespace=/proc/$(cat "$1.namespace")/ns/net && shift &&
        in_background nsenter --net="$namespace" "$@" 2>>"$started.log" && echo $! >"$started.pid"
}

# start_daemon HOST logmgrd|stated|triggerd|agent
start_daemon() {
    mkdir -p "$HOSTS/$1/run" "$HOSTS/$1/state" "$HOSTS/$1/root" && start "$1" "cms-$2" --config "$HOSTS/$1/cms.conf" &&
        wait_until curl -fsS -o /dev/null --unix-socket "$HOSTS/$1/run/$2.sock" http://cms/v1/status
}

# relay_shows HOST JQ VALUE
relay_shows() {
    cms --config "$HOSTS/$1/cms.conf" status --json >status.json && output_is "$3" jq -r "$2" status.json
}

# Each node logs numbers through its agent until finish_logging.
start_logging() {
    loggers=
    for node in $NODES; do
        count_until "$1.$node" | cms --config "$HOSTS/$node/cms.conf" log -t "$1-$node" --timeout 60s &
        loggers="$loggers $!"
    done
    for node in $NODES; do wait_until cms search -n 1 -t "$1-$node" >/dev/null || return; done
}

finish_logging() {
    for node in $NODES; do touch "$1.$node"; done
    for logger in $loggers; do wait "$logger" || return; done
    for node in $NODES; do wait_until 90 has_once "$1-$node" "$(cat "$1.$node")" || return; done
}

alerted_nodes() {
    cms search --type trigger.fired --json | jq -r .fields.nodes
}

show_daemon_logs() {
    tail -n 6 "$SHARNESS_TRASH_DIRECTORY"/*.log | sed 's/^/# /' >&2
}

test_expect_success 'generate the cluster from its inventory' '
    start_stack && printf "name,cname\n" >nodes.csv &&
    for i in 1 2 3; do printf "n$i,c0-0c0s0n$i\nn$((i + 3)),c1-0c0s0n$i\n"; done >>nodes.csv &&
    cms node import nodes.csv && printf "#!/bin/sh\ncat >>$HOME/mail\n" >sendmail && chmod +x sendmail &&
    install -m 666 /dev/null mail && cat >site.conf <<-END &&
	head = "head"; head_address = "10.9.0.1";
	relays = ( { host = "relay1"; address = "10.9.0.2"; nodes = "c0-0"; },
	           { host = "relay2"; address = "10.9.0.3"; nodes = "c1-0"; } );
	config_dir = "$HOME/etc"; state_dir = "state"; run_dir = "run";
	agent = { root = "root"; kmsg = false; monitors = { enabled = false; }; };
	on_relays = { client = { timeout = "3s"; }; };
	on_head = { $(sed -n "/^database/,/^}/s|socket = \"|&$STACK/|; /^database/,/^}/p" "$CMS_CONFIG")
	    stated = { agents = { interval = "1s"; suspect_after = "8s"; down_after = "15s"; }; };
	    triggerd = { sendmail = "$HOME/sendmail"; }; };
	END
    cms config generate site.conf && cms-site/make-credentials && mkdir "$HOSTS/head/rules" &&
    cp "$SOURCE_DIR/triggers/rules/unreachable.conf" "$HOSTS/head/rules" &&
    stop_followers && kill_daemon logmgrd TERM && CMS_CONFIG=$HOSTS/head/cms.conf
'

test_expect_success 'every node comes up through its relay' '
    add_host head 10.9.0.1 && add_host relay1 10.9.0.2 head && add_host relay2 10.9.0.3 head &&
    for i in 1 2 3 4 5 6; do add_host n$i 10.9.0.1$i relay$(((i + 2) / 3)) || return; done &&
    start_daemon head logmgrd && start_daemon head stated && start_daemon head triggerd &&
    start_daemon relay1 logmgrd && start_daemon relay2 logmgrd &&
    for node in $NODES; do start_daemon $node agent || return; done &&
    wait_until output_is "n[1-6]" cms nodes --state up --nodeset
'

test_expect_success 'tasks go down, and results come up' '
    curl -sS --unix-socket "$HOSTS/head/run/logmgrd.sock" http://cms/v1/node/task \
        -d "{\"nodes\":\"n[1-6]\",\"kind\":\"ping\"}" >results && output_is 6 grep -c "\"ok\":true" results
'

test_expect_success 'rsyslog forwards with its generated snippet' '
    ln -s "$HOSTS/n1" etc && mkdir spool && cat >rsyslog.conf <<-END &&
	global(workDirectory="$HOME/spool")
	module(load="imuxsock" SysSock.Use="off")
	input(type="imuxsock" Socket="$HOME/log.sock")
	include(file="$HOME/etc/rsyslog.conf")
	END
    start n1 rsyslogd -n -f "$HOME/rsyslog.conf" -i "$HOME/rsyslog.pid" && wait_until test -S log.sock &&
    seq 100 | logger -u log.sock -t by-rsyslog && wait_until has_once by-rsyslog 100 &&
    output_is "relp:10.9.0.11 false" sh -c "cms search -t by-rsyslog -n 1 --json | jq -r \"[.origin, .trusted] | join(\\\" \\\")\""
'

test_expect_success 'a killed relay loses and doubles nothing' '
    start_logging killed && victim=$(cat relay2.cms-logmgrd.pid) && kill -s KILL $victim &&
    wait_until is_gone $victim && start_daemon relay2 logmgrd && finish_logging killed
'

test_expect_success 'a cut rack gives one alert' '
    start_logging cut && on head ip link set to-relay1 down &&
    wait_until 90 output_is "n[1-3]" alerted_nodes && wait_until grep "^Subject: No heartbeat from n\[1-3\]" mail &&
    output_is "n[4-6]" cms nodes --state up --nodeset &&
    relay_shows relay1 "[.relay.parents[0].state, .relay.lag_seconds > 10] | join(\" \")" "failing true"
'

test_expect_success 'once it is mended, all is there once, and its nodes are up' '
    victim=$(cat relay1.cms-logmgrd.pid) && kill -s KILL $victim && wait_until is_gone $victim &&
    start_daemon relay1 logmgrd && on head ip link set to-relay1 up && finish_logging cut &&
    wait_until 60 output_is "n[1-6]" cms nodes --state up --nodeset && wait_until relay_shows relay1 .ok true &&
    output_is "n[1-3]" alerted_nodes && output_is 1 grep -c "^Subject:" mail &&
    cms search -t cut-n1 --json | jq -r "\"\(.host) \(.origin) \(.trusted)\"" | uniq >stamps &&
    output_is "n1 agent:n1 true" cat stamps
'

test_done
