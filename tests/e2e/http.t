#!/bin/sh
test_description='the HTTP API behaves as curl expects'
. "$(dirname "$0")/lib.sh"

# fails_with STATUS CAUSE PATH [CURL_OPTION]...
fails_with() {
    status=$1 cause=$2 && shift 2
    output_is "$status" api "$@" -o body -w '%{http_code}' && jq -er .error body | grep -F "$cause"
}

test_expect_success 'the status has the parts that the manual lists' '
    start_stack && wait_until status_is .ok true && status_is .daemon logmgrd &&
    status_is "keys_unsorted | join(\" \")" "daemon version pid started ok problems intake inputs journal store relays query agents access http process"
'

test_expect_success 'every refusal is JSON that names its cause' '
    fails_with 404 /v1/serach /v1/serach && fails_with 405 "takes POST" /v1/log &&
    fails_with 400 verbose "/v1/status?verbose=1" && fails_with 400 day "/v1/compact?day=1" -X POST &&
    head -c 8388609 /dev/zero >large && fails_with 413 "8 MiB" /v1/log -H Expect: --data-binary @large
'

test_expect_success 'a body arrives after 100 Continue, in chunks and by HTTP/1.0' '
    seq -f "{\"message\":\"line %g\"}" 1000 >records &&
    api /v1/log -f -H "Expect: 100-continue" --expect100-timeout 600 --data-binary @records &&
    api /v1/log -f -H "Transfer-Encoding: chunked" --data-binary @records &&
    api /v1/log -f --http1.0 --data-binary @records && count_is 3000 line
'

test_expect_success 'keys that a record lacks are kept as fields, but not those that a search adds' '
    api /v1/log -d "{\"message\":\"extras\",\"sevrity\":\"err\",\"rank\":7,\"a\":\"lost\",\"fields\":{\"a\":\"kept\"}}" &&
    cms search extras --json --with-pattern | api /v1/log --data-binary @- && count_is 2 extras &&
    cms search extras --json >extras &&
    output_is "[{\"a\":\"kept\",\"sevrity\":\"err\",\"rank\":\"7\"}]" jq -cs "map(.fields) | unique" extras
'

test_expect_success 'HTTP/1.0 and 1.1 give the same answer, and one connection serves several' '
    api /v1/search --http1.0 >old && api /v1/search >new && test -s new && cmp old new &&
    output_is 10 api /v1/search -o first -o second -w "%{num_connects}" http://cms/v1/status
'

test_expect_success 'tails that hang up are let go' '
    stop_followers && wait_until status_is .query.tails 0 && for i in 1 2 3; do
        in_background curl -sN --unix-socket "$STACK/run/logmgrd.sock" "http://cms/v1/tail?text=none" >"tail$i" &&
        echo $! >>tails || return
    done && wait_until status_is .query.tails 3 && xargs kill <tails && wait_until status_is .query.tails 0
'

test_expect_success 'compact answers with its figures' '
    api /v1/compact -f -X POST | jq -e ".blocks_after >= 1 and .blocks_after <= .blocks_before" && count_is 3000 line
'

test_expect_success 'after kill -9 the stale socket is replaced' '
    kill_daemon logmgrd && test -S "$STACK/run/logmgrd.sock" && resume_stack && count_is 3000 line
'

test_done
