#!/bin/sh
test_description='the storage and state tests pass on Galera, with connections spread over its nodes'
. "$(dirname "$0")/../lib.sh"

run_on galera search durability nodes mirrors

test_done
