#!/bin/sh
test_description='a standby cms-triggerd takes over under a lease, with windows, caps and mutes intact'
. "$(dirname "$0")/../lib.sh"

cat >rules.conf <<END
triggers = (
  { name = "capped"; match = { program = "capped"; }; limit = { count = 3; within = "1h"; };
    actions = ( { exec = [ "$PWD/note", "\${message}" ]; } ); },
  { name = "pair"; match = { program = "pair"; }; threshold = { count = 2; within = "1h"; };
    actions = ( { exec = [ "$PWD/note", "pair" ]; } ); },
  { name = "each"; match = { program = "each"; }; limit = { count = 99; within = "1h"; };
    actions = ( { exec = [ "$PWD/note", "\${message}" ]; } ); },
  { name = "muted"; match = { program = "muted"; }; actions = ( { exec = [ "$PWD/note", "muted" ]; } ); }
);
END
printf '#!/bin/sh\necho "$1" >>"%s"\n' "$PWD/ran" >note && chmod +x note

# start a|b
start() {
    cat >"$1.conf" <<END
client = { managers = [ "unix:$STACK/run/logmgrd.sock" ]; mirrors = [ "unix:$STACK/run/stated-1.sock" ];
           triggers = [ "unix:a.sock", "unix:b.sock" ]; };
triggerd = { listen = "unix:$1.sock"; rules = "rules.conf"; state_dir = "$1-state"; user = "$(id -un)"; $LEASE };
END
    in_background cms-triggerd --config "$1.conf" 2>>"$1.log" && echo $! >"$1.pid"
}

# signal a|b SIGNAL
signal() {
    kill -s "$2" "$(cat "$1.pid")"
}

# stop a|b SIGNAL
stop() {
    signal "$@" && wait_until is_gone "$(cat "$1.pid")"
}

shows() {
    curl -sS --unix-socket "$1.sock" http://cms/v1/status | jq -e "$2"
}

# becomes a|b held|standby
becomes() {
    wait_until 60 shows "$1" ".standby == (\"$2\" == \"standby\") and .ok"
}

# have_run WORD...: since the last call, in any order. It returns once their results are saved and logged.
have_run() {
    runs=$((${runs:-0} + $#)) && wait_until count_is $runs --type trigger.action &&
        output_is "$*" sh -c 'sort ran | xargs' && : >ran
}

test_expect_success 'a lone daemon fires while the database is away' '
    start_stack && kill_daemon triggerd TERM && LEASE= && start a && wait_until shows a .ok &&
    kill_daemon mariadbd TERM && cms log -t capped c1 && wait_until grep c1 ran && resume_stack && have_run c1
'

test_expect_success 'given a lease it keeps its state, and a second one stands by' '
    stop a TERM && LEASE="lease = \"main\";" && start a && becomes a held && start b && becomes b standby &&
    wait_until grep "standing by for .*a-state" b.log && cms log -t capped c2 && cms log -t pair 1 &&
    cms --config a.conf trigger mute muted --for 1h && have_run c2
'

test_expect_success 'after kill -9 the standby goes on, with what was logged in between' '
    stop a KILL && cms log -t capped c3 && cms log -t capped c4 && cms log -t pair 2 && cms log -t muted 1 &&
    becomes b held && cms log -t each e1 && have_run c3 e1 pair && count_is 3 --type trigger.fired --field trigger=capped
'

test_expect_success 'commands find the one that is active' '
    start a && becomes a standby && cms --config a.conf trigger list --json >rules &&
    output_is 1 jq "select(.name == \"capped\") | .capped" rules && cms --config a.conf trigger reload
'

test_expect_success 'one that was frozen runs nothing when it wakes, and stands by' '
    signal b STOP && cms log -t each e2 && becomes a held && have_run e2 &&
    signal b CONT && becomes b standby && cms log -t each e3 && have_run e3
'

test_expect_success 'actions wait while the database is away, and then run once' '
    kill_daemon mariadbd TERM && cms log -t each e4 && wait_until shows a ".problems | any(test(\"no action starts\"))" &&
    test_must_be_empty ran && resume_stack && have_run e4
'

test_expect_success 'a clean stop hands over, and the cap still holds' '
    if shows a ".standby == false"; then old=a new=b; else old=b new=a; fi &&
    stop $old TERM && becomes $new held && cms log -t capped c5 && cms log -t each e5 && have_run e5
'

test_expect_success 'a lease needs mirrors' '
    echo "triggerd = { lease = \"main\"; };" >bad.conf &&
    test_expect_code 2 cms-triggerd --check --config bad.conf 2>err && grep "bad.conf:1: .*client.mirrors" err
'

test_done
