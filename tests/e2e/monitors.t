#!/bin/sh
test_description='from a plug-in on each of several agents to an anomaly that a trigger acts on'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/agent-lib.sh"

# set_fan NODE SPEED
set_fan() {
    echo "FAN OK | fan=$2RPM" >"$1/fan.new" && mv "$1/fan.new" "$1/fan"
}

start_fan_node() {
    make_node "$1" && set_fan "$1" 5000 && cat >"$1/agent.conf" <<END &&
client = { managers = "unix:$STACK/run/logmgrd.sock"; };
agent = {
  name = "$1"; listen = "unix:agent.sock"; dir = "state"; root = "root";
  monitors = { enabled = false; interval = "300ms"; summary = "300ms";
    plugins = ( { name = "cooling"; command = [ "cat", "$PWD/$1/fan" ]; } ); };
};
END
        start_agent "$1"
}

fan_is() {
    cms node show --json "$1" >node.json && output_is "$2" jq -r '.readings[] | "\(.name) \(.value) \(.unit)"' node.json
}

cat >rules.conf <<'END'
triggers = (
  { name = "odd-fan";
    match = { type = "monitor.anomaly"; text = "fan"; };
    actions = ( { state = "suspect"; reason = "${message}"; } ); }
);
END

test_expect_success 'a reading reaches cms node show' '
    start_stack && cms down --dir "$STACK" && cms up --dir "$STACK" --triggers rules.conf &&
    { echo name,type && seq -f n%g,compute 6; } >nodes.csv && cms node import nodes.csv &&
    for node in n1 n2 n3 n4 n5 n6; do start_fan_node $node || return; done &&
    for node in n1 n2 n3 n4 n5 n6; do wait_until fan_is $node "cooling:fan 5000 RPM" || return; done
'

test_expect_success 'a slow fan makes its node suspect, once' '
    set_fan n4 1200 &&
    wait_until nodes_show n4 .state suspect &&
    cms nodes -w n4 --json | grep "cooling:fan is 1200 RPM, far below the 5000 RPM" &&
    set_fan n4 5000 && wait_until count_is 1 --type monitor.normal &&
    count_is 1 --type monitor.anomaly
'

test_expect_success 'cms up --agent shows this machine as it returns, and cms down stops the agent' '
    cms up --dir "$STACK" --agent && me=$(uname -n | cut -d . -f 1) && nodes_show "$me" .source agent &&
    cms node run "$me" uname | grep -F "$(uname -r)" && agent=$(daemon_pid agent) &&
    cms up --dir "$STACK" | grep "already up" && cms down --dir "$STACK" && is_gone "$agent"
'

test_done
