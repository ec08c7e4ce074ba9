# shellcheck shell=sh
# small-cluster-lib.sh - four nodes and a few jobs of 5 March 2024, for the tests of other clients than cms.

load_small_cluster() {
    printf '%s\n' name,cname,type n1,c0-0c0s0n1,compute n2,c0-0c0s0n2,compute n3,c0-0c0s0n3,compute \
        n4,c1-0c0s0n0,gpu | cms node import - &&
        cms node set 'n[1-4]' --state up && cms node set n2 --state drain --reason 'bad DIMM' &&
        cms import --tz UTC - <<END
JobID|JobName|User|Account|Partition|State|ExitCode|Submit|Start|End|NodeList
4126|mesh|bob|geo|batch|COMPLETED|0:0|2024-03-05T08:00:00|2024-03-05T08:10:00|2024-03-05T09:00:00|n[3-4]
4127|ocean|ann|geo|batch|FAILED|3:0|2024-03-05T08:00:00|2024-03-05T09:10:00|2024-03-05T10:00:00|n[1-2]
4127.0|solver||geo||FAILED|3:0|2024-03-05T09:10:00|2024-03-05T09:10:00|2024-03-05T10:00:00|n[1-2]
4128|train|bob|ml|gpu|NODE_FAIL|0:9|2024-03-05T08:00:00|2024-03-05T09:30:00|2024-03-05T11:00:00|n4
4001|early|ann|geo|batch|TIMEOUT|0:15|2024-03-01T08:00:00|2024-03-01T09:00:00|2024-03-01T10:00:00|n1
END
}
