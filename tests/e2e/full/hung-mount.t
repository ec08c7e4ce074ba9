#!/bin/sh
test_description='a mount that really hangs fails its own check, and costs the agent one thread'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/agent-lib.sh"

# In a mount namespace of its own, where nobody answers the kernel's requests for one FUSE mount.
cat >with-hung-mount <<'END'
#!/bin/sh
exec unshare --mount sh -c 'exec 9<>/dev/fuse &&
    mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 silent "$PWD/hung" && exec "$@"' sh "$@"
END
chmod +x with-hung-mount && mkdir hung
test_have_prereq ROOT && timeout 20 ./with-hung-mount true 2>/dev/null && test_set_prereq FUSE

has_summaries() {
    test "$(cms search --count --type monitor.readings)" -ge "$1"
}

count_threads() {
    find "/proc/$(cat n1/pid)/task" -mindepth 1 -maxdepth 1 | wc -l
}

test_expect_success FUSE 'the node is drained, and its other mounts are still read' '
    start_stack && printf "name\nn1\n" >nodes.csv && cms node import nodes.csv &&
    make_node n1 && cat >n1/agent.conf <<-END &&
	client = { managers = "unix:$STACK/run/logmgrd.sock"; };
	agent = { name = "n1"; listen = "unix:agent.sock"; dir = "state"; root = "root";
	  monitors = { enabled = false; limits = ( { reading = "*"; } );
	    filesystem = { interval = "100ms"; summary = "100ms"; timeout = "2s"; }; }; };
	END
    in_background ./with-hung-mount cms-agent --config n1/agent.conf 2>n1/log && echo $! >n1/pid &&
    wait_until nodes_show n1 .reason "filesystem:$PWD/hung: hung: it does not answer" &&
    nodes_show n1 .state drain &&
    wait_until sh -c "cms node show n1 | grep filesystem:/:used"
'

test_expect_success FUSE 'threads do not pile up, and the agent still stops' '
    before=$(count_threads) && wait_until has_summaries 60 &&
    test "$(count_threads)" -lt $((before + 15)) && count_is 1 --type monitor.check &&
    kill_agent n1 TERM
'

test_expect_success FUSE 'a full local file system is critical, but a full /dev/shm only warns' '
    mkdir full && test_expect_code 1 unshare --mount sh -c "for dir in /dev/shm \"$PWD/full\"; do
        mount -t tmpfs -o size=64k tmpfs \"\$dir\" && head -c 64k /dev/zero >\"\$dir/file\" || exit 2; done; cms-agent --once" >found &&
    grep "^warning  *filesystem:/dev/shm:used" found && grep "^critical  *filesystem:$PWD/full:used" found
'

test_done
