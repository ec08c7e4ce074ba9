/* steer.h - the subcommands of cms trace that go to the agents. */
#ifndef CLI_TRACE_STEER_H
#define CLI_TRACE_STEER_H

/* argv[0] is start, stop, snapshot or status. */
int command_trace_steer(int argc, char **argv);

#endif
