#!/bin/sh
test_description='doc/openapi.yaml describes what the daemons really serve'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/e2e/agent-lib.sh"
. "$SOURCE_DIR/tests/e2e/small-cluster-lib.sh"

check() {
    /usr/bin/python3 "$SOURCE_DIR/tests/e2e/openapi/check.py" "${DESCRIPTION:-$SOURCE_DIR/doc/openapi.yaml}" "$@"
}

# notices SED_SCRIPT FINDING CHECK [PATH]: a description that is spoilt so fails with that finding.
notices() (
    sed "$1" "$SOURCE_DIR/doc/openapi.yaml" >spoilt.yaml && finding=$2 && shift 2 && DESCRIPTION=spoilt.yaml &&
        test_expect_code 1 check "$@" >findings && grep -F "$finding" findings
)

test_expect_success 'start all four daemons' '
    echo "triggers = ( { name = \"boom\"; description = \"a test\"; match = { text = \"boom\"; };
        actions = ( { exec = [ \"/bin/true\" ]; } ); } );" >rules.conf &&
    start_stack && cms up --triggers rules.conf && load_small_cluster && make_node n3 && start_agent n3 &&
    ln -s stack/run/logmgrd.sock stack/run/triggerd.sock n3/agent.sock . && ln -s stack/run/stated-1.sock stated.sock &&
    cms log boom && wait_until count_is 1 --type trigger.fired && wait_until nodes_show n3 .attrs.boot_id boot-1 &&
    grep -x "  version: $(cms --version | cut -d " " -f 2)" "$SOURCE_DIR/doc/openapi.yaml"
'

test_expect_success 'routes and their roles agree, both ways' 'check routes'
test_expect_success 'real answers and errors fit the schemas' 'check answers'
test_expect_success 'parameters agree, both ways' 'check parameters'
test_expect_success 'each role is admitted or refused as described' 'check roles'

test_expect_success 'each check can fail' '
    notices "s|/v1/silent:|/v1/quiet:|" "not described: logmgrd GET /v1/silent" routes &&
    grep "not served: logmgrd GET /v1/quiet" findings &&
    notices "s/name: steps/name: summary/" "the parameter steps is not described" parameters /v1/jobs &&
    grep "the parameter summary is not taken" findings &&
    notices "s/x-role: operator/x-role: writer/" "the role writer gets 403" roles /v1/trigger/mute &&
    notices "/^        partition:/d; s/exit_code: {type: integer}/exit_code: {type: string}/" \
        "stated GET /v1/jobs" answers /v1/jobs &&
    notices "/^        trusted:/d" "trusted" answers /v1/search &&
    notices "s/required: \[error\]/required: [cause]/" "cause" answers /v1/job
'

test_done
