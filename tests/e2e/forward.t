#!/bin/sh
test_description='the manager passes the state routes on to a mirror'
. "$(dirname "$0")/lib.sh"

# mirror PATH [CURL_OPTION]...: asks the first mirror itself.
mirror() {
    mirror_path=$1 && shift
    curl -sS --unix-socket "$STACK/run/stated-1.sock" "$@" "http://cms$mirror_path"
}

# with_role ROLE PATH [CURL_OPTION]...: asks the manager on TCP, with the token ROLE-token.
with_role() {
    role=$1 role_path=$2 && shift 2
    curl -sS -H "Authorization: Bearer $role-secret" "$@" "http://127.0.0.1:$HTTP_PORT$role_path"
}

add_token() {
    echo "$1-secret" >"$STACK/$1.token" &&
        edit_config '{ print } /^ *tokens = \($/ { print "    { " ENVIRON["A"] " }," }' \
            "name = \"$1-token\"; file = \"$1.token\"; role = \"$1\";"
}

# status_of COMMAND...: prints the status, and leaves the answer in the file body.
status_of() {
    "$@" -o body -w '%{http_code}'
}

# answers_alike PATH: in status, change number and body.
answers_alike() {
    api "$1" -w '%{http_code} %header{cms-change}\n' >passed &&
        mirror "$1" -w '%{http_code} %header{cms-change}\n' >direct && test_cmp direct passed
}

node_value() {
    api "/v1/nodes?nodes=$1" | jq -r "$2"
}

test_expect_success 'an import through the manager reaches the mirrors' '
    start_stack && cms up --dir "$STACK" --mirrors 2 && add_token reader && add_token operator && restart_manager &&
    printf "name,notes\nn[0001-2000],a & b\n" >nodes.csv &&
    api /v1/node/import --data-binary @nodes.csv -w "%header{cms-change}" -o body >change &&
    output_is "2000 $(cat change)" jq -r "\"\(.added) \(.change)\"" body
'

test_expect_success 'long, empty and refused answers are those of the mirror' '
    answers_alike /v1/nodes && output_is 2000 grep -c name passed &&
    answers_alike "/v1/nodes?nodes=n%5B0001-0003%5D%26n0002,ghost" && grep "warning.*ghost" passed &&
    answers_alike /v1/jobs && answers_alike /v1/reservations && answers_alike "/v1/node/history?nodes=n0001" &&
    answers_alike "/v1/nodes?colour=red" && grep ^400 passed &&
    answers_alike "/v1/nodes?nodes=n0001%00x" && grep ^400 passed &&
    answers_alike "/v1/nodes?min_change=999999" && grep ^503 passed
'

test_expect_success 'a change is made in the name of the caller, and within its role' '
    echo "{\"nodes\":\"n0001\",\"state\":\"drain\",\"reason\":\"fan\"}" >drain.json &&
    output_is 403 status_of with_role reader /v1/node/set -d @drain.json &&
    output_is 403 status_of with_role operator /v1/node/import --data-binary @nodes.csv &&
    output_is 200 status_of with_role operator /v1/node/set -d @drain.json &&
    output_is operator-token node_value n0001 .set_by
'

test_expect_success 'only an admin speaks for another, and then has only that role' '
    output_is 403 status_of with_role operator "/v1/node/set?as_name=root&as_role=admin" -d @drain.json &&
    grep "speaking for another caller needs the role admin" body &&
    output_is 403 status_of with_role reader "/v1/nodes?as_uid=0" &&
    output_is 403 status_of mirror "/v1/node/set?as_name=guest&as_role=reader" -d @drain.json &&
    grep "guest.* has the role reader" body &&
    output_is 400 status_of mirror "/v1/nodes?as_name=guest" && grep "as_role must be" body
'

test_expect_success 'a watch streams, and ends with an error line when its mirror dies' '
    in_background curl -sSN --unix-socket "$STACK/run/logmgrd.sock" -o watched "http://cms/v1/watch?nodes=n0002" &&
    watcher=$! && wait_until grep "^{\"change\":" watched &&
    cms node set n0002 --state down --reason "no power" && wait_until grep "no power" watched &&
    kill_daemon stated-1 && wait_until is_gone $watcher && tail -n 1 watched | grep "^{\"error\":\"lost the state mirror"
'

test_expect_success 'the other mirror takes over' '
    output_is down node_value n0002 .state &&
    output_is 200 status_of api /v1/node/clear -d "{\"nodes\":\"n0002\"}" && output_is unknown node_value n0002 .state
'

test_expect_success 'a change that a hung mirror may have made is not called undone' '
    set_setting client timeout "\"300ms\"" && restart_manager && kill_daemon stated-1 &&
    kill -s STOP "$(daemon_pid stated-2)" && output_is 502 status_of api /v1/node/set -d @drain.json &&
    grep "may or may not have been made" body
'

test_expect_success 'without a mirror the answer is 503 with the cause' '
    kill_daemon stated-2 && output_is 503 status_of api /v1/nodes && grep "cannot reach the state mirror" body &&
    output_is 503 status_of api /v1/node/set -d @drain.json
'

test_expect_success 'a manager that is listed as a mirror does not go round in circles' '
    sed -i "/^ *mirrors = \[/ s/stated-2/logmgrd/" "$CMS_CONFIG" && kill_daemon logmgrd TERM &&
    in_background cms-logmgrd --config "$CMS_CONFIG" && wait_until api /v1/status &&
    output_is 503 status_of api /v1/nodes && grep "must list cms-stated" body
'

test_done
