/* replay.h - the modes of cms-triggerd that try rules and run nothing. */
#ifndef TRIGGERS_REPLAY_REPLAY_H
#define TRIGGERS_REPLAY_REPLAY_H

/* For the daemon's --help. */
#define REPLAY_USAGE                                                                                         \
    "cms-triggerd --check-rules FILE...\n"                                                                   \
    "cms-triggerd --test FILE... [--since TIME] [--until TIME] [--input LOGFILE] [--json] [--config FILE]\n"

/* If the arguments hold --check-rules or --test, does that and returns the exit status. Otherwise -1. */
int replay_main(int argc, char **argv);

#endif
