#!/bin/sh
test_description='the storage and state tests pass on MySQL'
. "$(dirname "$0")/../lib.sh"

run_on mysql search retention nodes jobs mirrors

test_done
