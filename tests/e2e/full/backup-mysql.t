#!/bin/sh
test_description='the commands of doc/backup.md work on MySQL, and a site can move there from MariaDB'
. "$(dirname "$0")/../lib.sh"

need_database mysql
need_mysql_clients
run_on mysql backup

test_done
