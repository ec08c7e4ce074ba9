#!/bin/sh
test_description='tokens are made, listed and revoked, and every change and refusal is recorded'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/access-lib.sh"

# answers STATUS URL TOKEN_FILE
answers() {
    output_is "$1" status_of "$2" -H "Authorization: Bearer $(cat "$3")"
}

both_answer() {
    answers "$1" "$MANAGER/v1/status" "$2" && answers "$1" "$MIRROR/v1/status" "$2"
}

# audit_is TEXT JQ_STRING FILTER...: of the last such record.
audit_is() {
    expected_audit=$1 audit_form=$2 && shift 2 && cms search --json -n 1 "$@" >record &&
        output_is "$expected_audit" jq -r "\"$audit_form\"" record
}

test_expect_success 'a new token works at once on every daemon, and only its digest is kept' '
    set_clock now && start_tls_stack && cms token create web --role reader >web.token && both_answer 200 web.token &&
    client_conf web "token_file = \"web.token\";" && fails_with "token .web. has the role reader" cms_as web token list &&
    cms token list | grep "^web  *reader .* valid" && cms token list --json >listed && cms export >exported &&
    output_is "$(tr -d "\n" <web.token | sha256sum | cut -c 1-64)" cms sql "SELECT digest FROM token" &&
    ! grep -r -F -f web.token listed exported stack/journal stack/log
'

test_expect_success 'a bad order makes nothing' '
    fails_with "already" cms token create web --role admin && fails_with "unknown role" cms token create a --role boss &&
    fails_with "give the token a role" cms token create a && fails_with "name has 1 to" cms token create ../a --role reader &&
    fails_with "needs the name of its node" cms token create a --role agent &&
    fails_with "only an agent" cms token create a --role admin -w n1 &&
    fails_with "not a node.s name" cms token create a -w n1,../n2 &&
    fails_with "not in the future" cms token create a --role reader --expires 2020-01-01 &&
    fails_with "web.token/x: Not a directory" cms token create a --role reader --dir web.token/x &&
    fails_with "no token .a." cms token revoke a && test_expect_code 1 cms token list a &&
    output_is 1 cms sql "SELECT COUNT(*) FROM token"
'

test_expect_success 'one command gives each node of a set its own token' '
    printf "name,cname\\nn1,c0-0c0s0n1\\nn2,c0-0c0s0n2\\n" | cms node import - &&
    cms token create agents -w "c0-0,new[1-3000]" --dir tokens && output_is 600 stat -c %a tokens/n1.token &&
    cms token list agents | grep " n\[1-2\],new\[1-3000\]$" &&
    client_conf n1 "token_file = \"tokens/n1.token\";" && cms_as n1 log -w c0-0c0s0n1 mine &&
    audit_is "n1 agent:n1 true" "\(.host) \(.origin) \(.trusted)" --word mine &&
    fails_with "may not speak for .n2." cms_as n1 log -w n2 yours &&
    client_conf new "token_file = \"tokens/new7.token\";" && cms_as new log -w NEW7.example early &&
    fails_with "may not speak for" cms_as new log -w new8 early
'

test_expect_success 'revoking one node leaves the others' '
    output_is "Revoked 1 token." cms token revoke agents -w c0-0c0s0n1 &&
    answers 401 "$MANAGER/v1/status" tokens/n1.token && wait_until both_answer 401 tokens/n1.token &&
    both_answer 403 tokens/n2.token
'

test_expect_success 'revoking a token ends its tail' '
    in_background cms --config web.conf tail mine >tailed 2>tail.err && tail_pid=$! &&
    wait_until test -s tailed && cms token revoke web &&
    wait_until is_gone $tail_pid && grep "token is not known" tail.err
'

test_expect_success 'a token expires' '
    cms token create brief --role reader --expires 1h >brief.token && both_answer 200 brief.token &&
    set_clock "61 minutes" && both_answer 401 brief.token && cms token list brief | grep expired
'

test_expect_success 'changes are recorded with who asked, once, also through a manager' '
    cms token create ops --role operator >ops.token && client_conf ops "token_file = \"ops.token\";" &&
    count_is 4 --type access.change token/create --facility authpriv --field "by=$(id -un)" &&
    count_is 2 --type access.change token/revoke && cms_as ops node set n2 --attr colour=blue &&
    wait_until audit_is "ops operator blue true" \
        "\(.fields.by) \(.fields.role) \(.fields.body | fromjson.attrs.colour) \(.trusted)" node/set &&
    count_is 1 --type access.change node/set
'

test_expect_success 'so are imports and compactions: on a private stack only in the log of the manager' '
    echo one | cms import - && cms compact && count_is 0 --type access.change -e "/v1/(import|compact)" &&
    output_is 2 grep -cE "POST /v1/(import|compact) by user $(id -un)" stack/log/logmgrd.log &&
    edit_config "!/audit_storage/" && reload_manager && cms compact &&
    yes "$(printf %01000d 0)" | head -n 9000 | cms_as ops import -w n2 --format console - &&
    wait_until audit_is "ops true" "\(.fields.by) \(.fields.params | test(\"host=n2\"))" /v1/import &&
    count_is 1 --type access.change /v1/import && wait_until count_is 1 --type access.change /v1/compact
'

test_expect_success 'cms status tells a refusal from an outage' '
    client_conf n2 "token_file = \"tokens/n2.token\";" && fails_with "permission denied" cms_as n2 status >shown &&
    grep "ACCESS DENIED" shown && ! grep UNREACHABLE shown && test_expect_code 2 cms_as web status --json >shown &&
    output_is "true true false" jq -r "\"\(.reachable) \(.denied) \(.ok)\"" shown
'

test_expect_success 'refusals are recorded' '
    fails_with "needs the role admin" cms_as ops compact &&
    audit_is "access.refusal ops http:127.0.0.1" "\(.type) \(.fields.by) \(.fields.from)" /v1/compact &&
    audit_is "agents/n1" "\(.fields.by)" --type access.refusal "may not speak for" n2
'

test_expect_success 'a rule sees the record of a change only if it names that type' '
    cat >rules.conf <<-END &&
	triggers = ( { name = "any"; match = { text = "/v1/node/set"; }; actions = ( { log = "seen"; } ); },
	    { name = "named"; match = { type = "access.change"; text = "/v1/node/set"; }; actions = ( { log = "seen"; } ); } );
	END
    cms trigger test rules.conf --since 1d --json >fired &&
    output_is named jq -r "select(.type == \"trigger.fired\").fields.trigger" fired
'

test_expect_success 'a flood of refusals is counted in few records' '
    restart_manager && curl -sS -o /dev/null -H "Authorization: Bearer hunter2" \
        "http://127.0.0.1:$HTTP_PORT/v1/status?flood=[1-300]" >/dev/null &&
    status_is .access.refusals 300 && before=$(cms search --count --type access.refusal) &&
    restart_manager && count_is $((before + 290)) --type access.refusal && count_is 0 hunter2
'

test_expect_success 'without the database tokens work on, even after a restart, and unknown ones must wait' '
    cms token create feed --role writer >feed.token && client_conf feed "token_file = \"feed.token\";" &&
    both_answer 200 feed.token && kill_daemon mariadbd TERM && both_answer 200 feed.token &&
    kill_daemon logmgrd TERM && in_background cms-logmgrd 2>manager.log && manager_pid=$! &&
    wait_until answers 200 "$MANAGER/v1/status" feed.token && cms_as feed log meanwhile &&
    answers 503 "$MANAGER/v1/status" web.token && test_expect_code 2 cms token revoke feed &&
    kill $manager_pid && wait_until is_gone $manager_pid
'

test_done
