#!/bin/sh
test_description='the API over TLS, for tokens, agents and relays'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/access-lib.sh"

as_node() {
    curl -sS --cacert ca.pem --cert node.pem --key node.key "$@"
}

test_expect_success 'cms logs, searches and lists nodes over https' '
    start_tls_stack && client_conf admin "token_file = \"stack/token\"; mirrors = \"$MIRROR/\";" &&
    printf "name,cname\nn1,c0-0c0s0n1\nn2,c0-0c0s0n2\n" >nodes.csv && cms_as admin node import nodes.csv &&
    output_is "n[1-2]" cms_as admin nodes --nodeset &&
    seq -f "line %0100g" 20000 >lines && cms_as admin log -t bulk <lines &&
    cms_as admin search -t bulk --raw >found && test_cmp lines found &&
    cms_as admin tail -t bulk -n 5000 --until 0s --raw >found && output_is 5000 grep -c line found
'

test_expect_success 'one connection serves several requests, and a bad one gets JSON' '
    curl -sS --cacert ca.pem -H "Authorization: Bearer $(cat stack/token)" -w "%{num_connects}\n" \
        "$MANAGER/v1/search?program=bulk&count=1" "$MANAGER/v1/search?program=bulk&count=1" >answers &&
    output_is "{\"count\":20000} 1 {\"count\":20000} 0" paste -sd " " answers &&
    curl -sS --cacert ca.pem -X BREW "$MANAGER/v1/status" | grep "^{\"error\":\"unknown method" &&
    output_is 401 status_of "$MANAGER/v1/status"
'

test_expect_success 'a server with another name or authority, or without TLS, is refused' '
    sed s/localhost/127.0.0.1/g admin.conf >address.conf && fails_with "address mismatch" cms_as address search x &&
    sed s/ca.pem/forged.pem/ admin.conf >other.conf && fails_with "certificate is not accepted" cms_as other search x &&
    sed "s/ca_file = .ca.pem.;//" admin.conf >system.conf &&
    fails_with "certificate is not accepted" cms_as system search x &&
    sed s/ca.pem/absent.pem/ admin.conf >absent.conf && fails_with "absent.pem: No such file" cms_as absent search x &&
    sed "s/:$manager_port/:$HTTP_PORT/" admin.conf >plain.conf && fails_with "TLS\|no answer" cms_as plain search --timeout 1s x
'

test_expect_success 'a certificate makes an agent, which speaks for its node by any alias' '
    client_conf n1 "" "cert_file = \"node.pem\"; key_file = \"node.key\";" &&
    for alias in n1 N1.other.example c0-0c0s0n1; do cms_as n1 log -w $alias "from $alias" || return; done &&
    output_is "n1 agent:n1.cluster.example true" stamp_of c0-0c0s0n1 && count_is 3 -w n1 from
'

test_expect_success 'and for no other, and does nothing else' '
    for other in n2 c0-0c0s0n2 n9 "n[1-2]"; do
        fails_with "may not speak for" cms_as n1 log -w "$other" forged || return
    done &&
    count_is 0 -t cms forged && fails_with "has the role agent" cms_as n1 search from &&
    fails_with "has the role agent" cms_as n1 node set n1 --state down &&
    fails_with "has the role agent" cms_as n1 import lines
'

test_expect_success 'its events about jobs and other nodes are not trusted, nor are the lines of its users' '
    as_node "$MANAGER/v1/log" --data-binary @- <<-END &&
	{"message":"ploy","type":"node.hardware","fields":{"nodes":"n2","state":"down"}}
	{"message":"ploy","type":"job.start","job":"7","fields":{"user":"eve","nodes":"n2"}}
	{"message":"ploy of a user","for_uid":1234}
	{"message":"sched: Allocate JobId=9 NodeList=n2 #CPUs=1 Partition=ploy","program":"slurmctld"}
	END
    count_is 4 ploy && count_is 1 --field uid=1234 &&
    count_is 1 --type job.start JobId=9 && stamp_of ploy >stamps && output_is 4 grep -c " false$" stamps
'

test_expect_success 'a certificate of another authority is refused' '
    client_conf forged "" "cert_file = \"forged.pem\"; key_file = \"forged.key\";" &&
    fails_with "certificate\|unknown ca" cms_as forged search x &&
    grep "refused a client.s certificate" stack/log/logmgrd.log
'

test_expect_success 'a relay writes for any host and speaks for agents, but for nobody else' '
    client_conf relay "" "cert_file = \"relay.pem\"; key_file = \"relay.key\";" &&
    cms_as relay log -w n2 relayed && stamp_of relayed | grep "^n2 .* true$" &&
    fails_with "has the role relay" cms_as relay search from &&
    set -- --cert relay.pem --key relay.key -d "{\"host\":\"n2\",\"message\":\"passed\"}" &&
    output_is 200 status_of "$MANAGER/v1/log?as_name=n2&as_role=agent" "$@" &&
    output_is 403 status_of "$MANAGER/v1/log?as_name=n1&as_role=agent" "$@" &&
    output_is 403 status_of "$MANAGER/v1/log?as_name=n2&as_role=admin" "$@" &&
    output_is "n2 agent:n2 true" stamp_of passed
'

test_expect_success 'a reload takes a renewed certificate, and keeps the old one if the new is broken' '
    make_certificate manager elsewhere.example ca && reload_manager &&
    fails_with "hostname mismatch" cms_as admin search x &&
    make_certificate manager localhost ca && reload_manager && echo broken >manager.key && reload_manager &&
    status_value ".problems[0]" | grep "cannot use key_file" && cms_as admin search relayed
'

test_done
