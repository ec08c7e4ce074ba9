/* command.h - the subcommands of cms, and what they share: options, messages and exit statuses.
 * Threads: the main one only. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

/* As in grep. */
enum {
    EXIT_DONE = 0,
    EXIT_NOTHING = 1,
    EXIT_TROUBLE = 2
};

/* argv[0] is the subcommand's name. Each returns its exit status. SIGPIPE is ignored while they run, so one
 * that starts another program restores it in the child. */
int command_log(int argc, char **argv);
int command_import(int argc, char **argv);
int command_export(int argc, char **argv);
int command_search(int argc, char **argv);
int command_tail(int argc, char **argv);
int command_nodes(int argc, char **argv);
int command_node(int argc, char **argv);
int command_jobs(int argc, char **argv);
int command_job(int argc, char **argv);
int command_reservations(int argc, char **argv);
int command_trigger(int argc, char **argv);
int command_trace(int argc, char **argv);
int command_token(int argc, char **argv);
int command_status(int argc, char **argv);
int command_compact(int argc, char **argv);
int command_configure(int argc, char **argv);
int command_up(int argc, char **argv);
int command_demo(int argc, char **argv);
int command_down(int argc, char **argv);
int command_database(int argc, char **argv);
int command_sql(int argc, char **argv);

/* Codes of options without a letter start here. */
enum {
    OPTION_FIRST = 256
};

struct command_syntax {
    const char *help; /* what --help prints: the usage, the options and an example */
    /* Each table ends with a zeroed row. A row whose val is a letter is also that short option. */
    const struct option *options, *more_options;
    /* Long names, with blanks between, of options that must not be repeated: a user could expect both values
     * to count. Of other options with one value, the last wins. */
    const char *once;
    int in_order; /* if set, the first operand ends the options */
};

/* Like getopt_long(), with optarg and optind; -1 after the last option. It takes --config itself, and ends
 * the process after -h, --help or a bad option. */
int command_next_option(int argc, char **argv, const struct command_syntax *syntax);

/* The long name of the table's option with this code, or NULL. */
const char *command_option_name(const struct option *options, int code);

/* First in main(): undoes what the caller may have left odd in descriptors and signals. */
void command_prepare_process(void);

/* Starts a subcommand: names it in messages, and makes command_next_option() begin again. */
void command_begin(const char *name);

struct subcommand {
    const char *name;
    int (*run)(int argc, char **argv);
};

/* For a command such as "node": runs the row that its first operand names. The table ends with a zeroed row.
 */
int command_run_subcommand(int argc, char **argv, const char *help, const struct subcommand *table);

/* The file given with --config, before or after the subcommand, or NULL. */
const char *command_config(void);

/* "cms NAME: TEXT" on standard error, with control characters escaped. */
void command_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, returning EXIT_TROUBLE. command_misuse() also points to --help. */
int command_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
int command_misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The value of the current option, named as the user types it. A bad one ends the process. */
int64_t command_number(const char *option, int64_t min, int64_t max);
int64_t command_duration(const char *option);
/* For -w HOST. */
const char *command_host(void);
bool command_is_one_host(const char *name);

#endif
