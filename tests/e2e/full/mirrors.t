#!/bin/sh
test_description='three mirrors under writers and readers survive many seeded kills'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/e2e/mirrors-lib.sh"

test_expect_success 'start three mirrors' 'start_mirrors 3'
for seed in 2 3; do
    test_expect_success "seed $seed" "survive_faults $seed 12"
done
test_done
