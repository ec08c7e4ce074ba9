#!/bin/sh
test_description='cms database prepare works on MySQL'
. "$(dirname "$0")/../lib.sh"

run_on mysql prepare

test_done
