#!/bin/sh
test_description='each daemon tells the service manager when it is ready, reloading and stopping'
. "$(dirname "$0")/lib.sh"

# No database answers: a boot must not wait for one.
cat >cms.conf <<END
client = { managers = "unix:logmgrd.sock"; mirrors = "unix:stated.sock"; triggers = "unix:triggerd.sock"; };
database = { socket = "away.sock"; };
logmgr = { listen = "unix:logmgrd.sock"; journal = { dir = "journal"; }; };
stated = { mirrors = ( { name = "one"; listen = "unix:stated.sock"; } ); };
triggerd = { listen = "unix:triggerd.sock"; state_dir = "triggers"; };
agent = {
  listen = "unix:agent.sock"; dir = "agent"; kmsg = false;
  monitors = { enabled = false; plugins = (
    { name = "peek"; enabled = true;
      command = [ "/bin/sh", "-c", "cd '$PWD' && env >new && mv new environment" ]; } ); };
};
END

printf '%s\n' READY=1 answers RELOADING=1 READY=1 reloaded RELOADING=1 READY=1 refused STOPPING=1 'exit 0' >expected

# supervise DAEMON NOTIFY_SOCKET
supervise() {
    python3 "$SOURCE_DIR/tests/e2e/supervise.py" "$2" "$1.sock" cms.conf "cms-$1" --config cms.conf >seen &&
        test_cmp expected seen
}

for daemon in logmgrd stated triggerd agent; do
    test_expect_success "cms-$daemon answers once it is ready, and is ready again after a good or bad reload" "
        supervise $daemon \"\$PWD/notify-$daemon\"
    "
done

test_expect_success 'the socket may be an abstract one' '
    supervise logmgrd "@$scratch"
'

test_expect_success 'a daemon that cannot start is never ready' '
    sed "s/dir = \"journal\"/dir = \"cms.conf\"/" cms.conf >bad.conf &&
    test_expect_code 2 env NOTIFY_SOCKET="$PWD/absent" cms-logmgrd --config bad.conf 2>err &&
    grep "Not a directory" err && ! grep "cannot notify" err
'

test_expect_success 'a socket that is not there is reported, and the programs of a daemon do not learn of it' '
    rm -f environment && in_background env NOTIFY_SOCKET="$PWD/absent" cms-agent --config cms.conf 2>err &&
    wait_until grep "cannot notify the service manager at $PWD/absent" err &&
    wait_until 60 grep ^PATH= environment && ! grep NOTIFY_SOCKET environment
'

test_done
