#!/bin/sh
test_description='cms-triggerd runs each kind of action safely, and records it'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/triggerd-lib.sh"

HOOK_PORT=$(free_port)
# shellcheck disable=SC2016
HOSTILE=$(printf '"}, $(touch owned) `touch owned` ${host} \\ \303\251\r\nBcc: eve@example.org\r\n\r\n.\r\n&x=/../')
export HOSTILE

script() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod 755 "$1"
}
script note "printf %s \"\$1\" >'$PWD/argument'; cat >'$PWD/input'; env >'$PWD/environment'; echo said; exit 3"
script hang "sleep 600 & echo \$! >>'$PWD/sleepers'; wait"
script sendmail "printf '%s\\n' \"\$*\" >'$PWD/recipients'; cat >'$PWD/mail'"

cleanup "! test -f sleepers || xargs kill <sleepers 2>/dev/null || true"

sed "s,@HOOK@,http://127.0.0.1:$HOOK_PORT,g" <<'END' | write_rules all
max_nodes_out = 10;
triggers = (
  { name = "run"; match = { program = "run"; };
    actions = ( { exec = [ "../note", "${message}" ]; }, { log = "after ${host}"; type = "my.event"; } ); },
  { name = "slow"; match = { program = "slow"; }; actions = ( { exec = [ "@HERE@/hang" ]; timeout = "3s"; } ); },
  { name = "hang-a"; match = { program = "hang"; }; actions = ( { exec = [ "@HERE@/hang" ]; timeout = "10m"; } ); },
  { name = "hang-b"; match = { program = "hang"; }; actions = ( { exec = [ "@HERE@/hang" ]; timeout = "10m"; } ); },
  { name = "quick"; match = { program = "quick"; }; actions = ( { exec = [ "/bin/true" ]; } ); },
  { name = "other-user"; match = { program = "other-user"; };
    actions = ( { exec = [ "sh", "-c", "id -un >/dev/stdout; id -Gn" ]; user = "nobody"; },
                { exec = [ "@HERE@/absent" ]; user = "nobody"; } ); },
  { name = "tell"; match = { program = "tell"; };
    actions = ( { mail = "ops@example.org"; subject = "${message}"; body = "${message}"; },
                { webhook = "@HOOK@/say?q=${message}"; headers = "X-Line: ${message}"; body = { text = "${message}"; }; } ); },
  { name = "flaky"; match = { program = "flaky"; };
    actions = ( { webhook = "@HOOK@/flaky"; retry_delay = "10ms"; }, { webhook = "@HOOK@/refuse"; } ); },
  { name = "gpu"; match = { text = "fallen off"; }; per = "host"; suppress = "1h";
    actions = ( { state = "drain"; reason = "GPU lost"; },
                { exec = [ "/bin/true" ]; changes_node = true; when = "job_end"; } ); },
  { name = "gpu-back"; match = { text = "is back"; }; actions = ( { clear = "gpu"; } ); },
  { name = "late"; match = { program = "late"; }; actions = ( { state = "down"; when = "job_end"; } ); },
  { name = "late-off"; match = { program = "late-off"; }; actions = ( { clear = "late"; } ); },
  { name = "ping"; match = { source = "state"; nodes = "n9"; field = "state=suspect"; }; actions = ( { clear = "pong"; } ); },
  { name = "pong"; match = { source = "state"; nodes = "n9"; field = "state=up"; }; actions = ( { state = "suspect"; } ); }
);
END

state_is() {
    cms nodes -w "$1" --json >node.json && output_is "$2" jq -r '[.state, .reason // empty] + .jobs | join(" ")' node.json
}

job_event() {
    echo "{\"type\":\"$1\",\"job\":\"7\",\"message\":\"m\",\"fields\":{\"scheduler\":\"slurm\",\"nodes\":\"n[2-4]\"}}" |
        api /v1/log --data-binary @-
}

mute() {
    triggerd_api /v1/trigger/mute -d "$1"
}

sleepers_are() {
    output_is "$1" sh -c 'wc -l <sleepers'
}

sleepers_are_gone() {
    while read -r sleeper; do is_gone "$sleeper" || return; done <sleepers
}

test_expect_success 'nodes that are added while it runs are known' '
    start_stack && start_triggerd "max_running = 3; sendmail = \"sendmail\"; mail_from = \"cms@example.org\";" &&
    cms-triggerd --config triggerd.conf --check &&
    { echo name && seq -f n%g 9; } >nodes.csv && cms node import nodes.csv && cms node set "n[1-8]" --state up &&
    wait_until triggerd_shows "[.ok, .triggers.nodes, .triggers.rules] | @tsv" "true	9	15"
'

test_expect_success 'a program gets the text as one argument and the record as its input' '
    cms log -w n1 -t run "$HOSTILE" && wait_until results_are run failed &&
    output_is "$HOSTILE" cat argument && output_is "$HOSTILE" jq -r .message input && ! test -e owned &&
    output_is "n1 trigger.fired" jq -r "[.host, .firing.type] | join(\" \")" input &&
    grep -x CMS_NODE=n1 environment && ! grep HOSTILE environment &&
    jq -e ".fields | .exit_code == \"3\" and .output == \"said\" and has(\"duration_ms\")" actions.json &&
    wait_until count_is 1 --type my.event "after n1" --field "firing=$(jq -r .firing.fields.firing input)" &&
    rule_shows run "[.fired, .failed]" "[1,1]"
'

test_expect_success ROOT 'it runs as its user, with none of the groups of the daemon' '
    cms log -t other-user x && wait_until results_are other-user "ok failed" &&
    output_is "$(id -un nobody && id -Gn nobody)" jq -rs ".[0].fields.output" actions.json &&
    grep "cannot run .*absent: No such file" actions.json
'

test_expect_success 'a timeout kills the whole process group' '
    cms log -t slow x && wait_until results_are slow timeout && sleepers_are 1 && wait_until sleepers_are_gone &&
    rm sleepers
'

test_expect_success 'mail and webhooks carry hostile text as text' '
    in_background python3 "$SOURCE_DIR/tests/e2e/webhook_receiver.py" "$HOOK_PORT" posts &&
    wait_until is_listening "$HOOK_PORT" && cms log -t tell "$HOSTILE" && wait_until results_are tell "ok ok" &&
    output_is "-oi -- ops@example.org" cat recipients && python3 - <<-\END
	import email, email.policy, json, os, urllib.parse
	text = os.environ["HOSTILE"]
	mail = email.message_from_file(open("mail"), policy=email.policy.default)
	assert "Bcc" not in mail and mail["From"] == "cms@example.org" and "Bcc: eve" in mail["Subject"]
	assert mail.get_content().rstrip("\n") == text
	post = json.load(open("posts"))
	assert post["body"] == {"text": text} and "Bcc" not in post["headers"] and "Bcc: eve" in post["headers"]["X-Line"]
	assert urllib.parse.parse_qs(urllib.parse.urlsplit(post["path"]).query) == {"q": [text]}
	END
'

test_expect_success 'a webhook is tried again after 503, under the same key, and not after 403' '
    : >posts && cms log -t flaky x && wait_until results_are flaky "failed failed ok failed" &&
    output_is "503 503 200 403" jq -rs "map(.fields.http_status) | join(\" \")" actions.json &&
    output_is "3 1" jq -rs "group_by(.headers[\"Idempotency-Key\"]) | map(length) | join(\" \")" posts &&
    output_is trigger.fired jq -rs ".[0].body.type" posts && count_is 0 /flaky
'

test_expect_success 'forged and imported lines change nothing' '
    python3 -c "import socket; socket.create_connection((\"127.0.0.1\", $SYSLOG_PORT)).sendall(
        b\"<3>1 - n1 kernel - - - fallen off\\n\")" && wait_until count_is 1 "fallen off" &&
    echo "$(date "+%b %e %T") n1 kernel: fallen off" | cms import - &&
    catch_up && fired_is gpu 0 && rule_shows gpu .untrusted 1 && state_is n1 up
'

test_expect_success 'a trusted line drains once, and is in the history' '
    printf "GPU 3 has fallen off\nfallen off again\n" | cms log -w N1.cluster && wait_until results_are gpu "ok ok" &&
    state_is n1 "drain GPU lost" && cms node history n1 | grep "GPU 3 has fallen off" && fired_is gpu 1
'

test_expect_success 'a rule clears only its own opinion' '
    cms node set n1 --state drain --reason mine && cms log -w n1 "is back" && wait_until results_are gpu-back ok &&
    state_is n1 "drain mine" && wait_until triggerd_shows .triggers.nodes_out 0
'

test_expect_success 'a host is one node of the inventory, never a set' '
    cms log -w "n[5-6]" "fallen off" && wait_until results_are gpu "ok ok failed skipped" &&
    grep "not in the inventory" actions.json && state_is n5 up
'

test_expect_success 'an action waits for the job, across a restart, unless it is muted or overtaken' '
    job_event job.start && wait_until state_is n2 "up 7" &&
    cms log -w n2 "fallen off" && cms log -w n3 "fallen off" && cms log -w n4 -t late x &&
    wait_until rule_shows gpu "[.waiting, .running]" "[2,0]" && wait_until state_is n3 "drain GPU lost 7" &&
    cms log -w n4 -t late-off x && wait_until results_are late skipped &&
    mute "{\"name\":\"gpu\",\"for\":\"1h\",\"nodes\":\"n3\"}" | jq -e .until &&
    wait_until results_are gpu "ok ok failed skipped ok ok skipped" &&
    kill_triggerd && start_triggerd && rule_shows gpu "[.waiting, .mutes[].nodes]" "[1,\"n3\"]" &&
    job_event job.end && wait_until results_are gpu "ok ok failed skipped ok ok skipped ok" && state_is n4 up
'

test_expect_success 'rules that undo each other come to rest' '
    cms node set n9 --state up && wait_until rule_shows ping .too_deep 1 && fired_is pong 2 && fired_is ping 1
'

test_expect_success 'a mute silences a rule, and mistakes are named' '
    mute "{\"name\":\"quick\",\"for\":\"1h\"}" && cms log -t quick x && catch_up && fired_is quick 0 &&
    mute "{\"name\":\"quick\",\"for\":\"0\"}" && rule_shows quick .mutes "[]" &&
    mute "{\"name\":\"absent\",\"for\":\"1h\"}" | grep "error.*absent" &&
    mute "{\"name\":\"quick\",\"for\":\"soon\"}" | grep "error.*soon" && mute "[" | grep error &&
    wait_until count_is 3 --type trigger.muted --field "by=$(id -un)"
'

test_expect_success 'a bad file leaves the old rules, until a reload mends it' '
    echo "triggers = ( { nmae = 1; } );" | write_rules bad && kill -s HUP "$TRIGGERD" &&
    wait_until triggerd_shows .ok false && wait_until count_is 1 --type trigger.error bad.conf:1: &&
    test_expect_code 2 cms-triggerd --config triggerd.conf --check &&
    triggerd_api /v1/trigger/reload -X POST | grep "error.*bad.conf:1" && catch_up &&
    rm rules/bad.conf && output_is 15 reload_rules && triggerd_shows .ok true
'

test_expect_success 'hung rules delay no other' '
    seq 5 | cms log -t hang && wait_until sleepers_are 2 &&
    cms log -t quick x && wait_until results_are quick ok && rule_shows hang-a "[.running, .waiting]" "[1,4]"
'

test_expect_success 'a crash ends them; they are reported and not repeated, and those that waited run' '
    kill_triggerd && wait_until sleepers_are_gone && rm sleepers && start_triggerd &&
    wait_until results_are hang-a interrupted && wait_until sleepers_are 2 &&
    rule_shows hang-a "[.running, .waiting]" "[1,3]" && fired_is hang-a 5
'

test_expect_success 'a stop ends what still runs, and says so' '
    kill_triggerd TERM && wait "$TRIGGERD" && wait_until sleepers_are_gone && rm sleepers &&
    results_are hang-b "interrupted interrupted"
'

test_expect_success 'a damaged state is set aside, and runs nothing again' '
    printf xx | dd of=own-state/state bs=1 seek=60 conv=notrunc && start_triggerd && test -f own-state/state.damaged &&
    catch_up && count_is 1 --type trigger.error "set aside" && fired_is hang-a 5 && ! test -e sleepers
'

test_expect_success 'max_running holds for all rules together' '
    kill_triggerd && start_triggerd "max_running = 1;" && cms log -t hang x && catch_up &&
    wait_until sleepers_are 1 && triggerd_shows "[.triggers | .running, .waiting] | @tsv" "1	1"
'

test_done
