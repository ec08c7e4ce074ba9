#!/bin/sh
test_description='a MySQL that requires TLS'
. "$(dirname "$0")/../lib.sh"

run_on mysql full/database-tls

test_done
