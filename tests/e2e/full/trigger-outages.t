#!/bin/sh
test_description='cms-triggerd misses and repeats nothing while managers, the database or its disk are away'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/triggerd-lib.sh"

write_rules all <<'END'
max_nodes_out = 9;
triggers = (
  { name = "note"; match = { program = "note"; }; actions = ( { exec = [ "/bin/sh", "-c", "echo $0 >>@HERE@/notes", "${message}" ]; } ); },
  { name = "prompt"; match = { program = "prompt"; }; max_age = "5s"; actions = ( { exec = [ "/bin/touch", "@HERE@/late" ]; } ); },
  { name = "called-off"; match = { program = "called-off"; }; actions = ( { exec = [ "/bin/touch", "@HERE@/late" ]; } ); },
  { name = "away"; match = { type = "cms.outage"; field = "subject=database"; };
    actions = ( { exec = [ "/bin/touch", "@HERE@/away" ]; } ); },
  { name = "drain"; match = { program = "drain"; }; actions = ( { state = "drain"; retries = 100; retry_delay = "1s"; } ); },
  { name = "pair"; match = { text = "first half"; }; then = { match = { text = "second half"; }; within = "1m"; }; },
  { name = "quiet"; match = { text = "pulse"; }; per = "host"; silence = "1s"; }
);
END

notes_are() {
    output_is "$1" xargs <notes
}

has_problem() {
    triggerd_shows "any(.problems[]; test(\"$1\"))" true
}

test_expect_success 'it goes on after a crash of the manager' '
    start_stack && printf "name\nn1\nn2\n" >nodes.csv && cms node import nodes.csv && start_triggerd &&
    cms log -t note 1 && wait_until notes_are 1 && kill_daemon logmgrd && wait_until has_problem "following the log" &&
    resume_stack && cms log -t note 2 && wait_until notes_are "1 2" && wait_until results_are note "ok ok" &&
    wait_until triggerd_shows .ok true
'

test_expect_success 'a silence fires though nothing at all is logged' '
    cms log -w n1 pulse && wait_until fired_is quiet 1
'

test_expect_success 'nothing runs that cannot be saved' '
    mkdir own-state/state.new && reload_rules && cms log -t note 3 && wait_until rule_shows note .fired 3 &&
    wait_until has_problem "saving" && notes_are "1 2" && kill_triggerd && start_triggerd &&
    wait_until rule_shows note .fired 3 && notes_are "1 2" &&
    rmdir own-state/state.new && wait_until results_are note "ok ok ok" && notes_are "1 2 3" && fired_is note 3
'

test_expect_success 'what waits for a save still heeds max_age and a mute' '
    mkdir own-state/state.new && reload_rules && wait_until has_problem "saving" &&
    cms log -t prompt x && cms log -t called-off x && wait_until rule_shows prompt .fired 1 &&
    wait_until rule_shows called-off .running 1 &&
    triggerd_api /v1/trigger/mute -d "{\"name\":\"called-off\",\"for\":\"1h\"}" | grep "in force" &&
    wait_until rule_shows prompt ".running + .waiting" 0 && rmdir own-state/state.new &&
    wait_until results_are prompt skipped && wait_until results_are called-off skipped && test ! -e late
'

test_expect_success 'with the database away rules fire, and a drain follows once it is back' '
    kill_daemon mariadbd && wait_until test -e away && cms log -w n1 -t drain x &&
    wait_until triggerd_shows .triggers.nodes_out 1 && resume_stack &&
    wait_until output_is n1 cms nodes --state drain --nodeset
'

test_expect_success 'after a start before the mirrors, records wait for the nodes' '
    kill_triggerd TERM && kill_daemon stated-1 TERM && cms log -w n2 -t drain x && start_triggerd &&
    wait_until has_problem "following the nodes" && resume_stack &&
    wait_until output_is "n[1-2]" cms nodes --state drain --nodeset
'

test_expect_success 'the backlogs of two managers are merged in order, and one that is away holds nothing up' '
    first=$STACK && start_stack second && MORE_MANAGERS=", \"unix:$STACK/run/logmgrd.sock\"" &&
    STACK=$first && CMS_CONFIG=$STACK/cms.conf && kill_triggerd TERM && start_triggerd "" && kill_triggerd &&
    { seq 200000 && echo first half; } | CMS_CONFIG=second/cms.conf cms log && cms log second half &&
    start_triggerd && wait_until fired_is pair 1 &&
    cms down --dir second && kill_triggerd && start_triggerd && catch_up
'

test_done
