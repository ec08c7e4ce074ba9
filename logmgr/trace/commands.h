/* commands.h - the subcommands of cms-trace. They follow cli/command.h, and each returns its exit status. */
#ifndef TRACE_COMMANDS_H
#define TRACE_COMMANDS_H

int trace_command_summarize(int argc, char **argv);
int trace_command_chunks(int argc, char **argv);
int trace_command_perf(int argc, char **argv);
int trace_command_path(int argc, char **argv);

/* For cms-agent, with its order on standard input. */
int trace_command_apply(int argc, char **argv);
int trace_command_inspect(int argc, char **argv);
int trace_command_record(int argc, char **argv);
int trace_command_follow_apps(int argc, char **argv);
int trace_command_follow_kernel(int argc, char **argv);
int trace_command_end_kernel(int argc, char **argv);

#endif
