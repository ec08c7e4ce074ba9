#include "cli/command.h"

#include "common/standard_streams.h"
#include "common/take.h"
#include "common/text.h"
#include "common/units.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    OPTION_CONFIG = OPTION_FIRST - 1,
    MAX_OPTIONS = 64
};

static const struct option shared_options[] = {
    { "config", required_argument, NULL, OPTION_CONFIG },
    { "help", no_argument, NULL, 'h' },
    { 0 },
};

static char title[64] = "cms";
static const char *config_path;
static uint64_t options_given; /* a bit for each name in the syntax's "once" */

void command_prepare_process(void)
{
    standard_streams_reserve();
    signal(SIGPIPE, SIG_IGN); /* a closed pipe is seen as EPIPE, so that a command can still save its place */
    signal(SIGCHLD, SIG_DFL); /* were it ignored, we could not learn how a child ended */
}

void command_begin(const char *name)
{
    snprintf(title, sizeof(title), "cms %s", name);
    optind = 0;
}

const char *command_config(void)
{
    return config_path;
}

__attribute__((format(printf, 1, 0))) static void complain(const char *format, va_list args)
{
    struct buffer printable = { 0 };
    char text[2048];

    vsnprintf(text, sizeof(text), format, args);
    text_add_printable(&printable, span_of(text));
    fprintf(stderr, "%s: %s\n", title, buffer_text(&printable));
    buffer_release(&printable);
}

void command_warn(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    complain(format, args);
    va_end(args);
}

int command_fail(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    complain(format, args);
    va_end(args);
    return EXIT_TROUBLE;
}

int command_misuse(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    complain(format, args);
    va_end(args);
    fprintf(stderr, "Try '%s --help'.\n", title);
    return EXIT_TROUBLE;
}

struct option_table {
    struct option rows[MAX_OPTIONS + 1];
    size_t count;
    char letters[2 * MAX_OPTIONS + 3];
};

static void add_options(struct option_table *table, const struct option *options)
{
    for (; options && options->name && table->count < MAX_OPTIONS; options++) {
        char *end = table->letters + strlen(table->letters);
        table->rows[table->count++] = *options;
        if (options->val > 0 && options->val < 128) {
            end[0] = (char)options->val;
            end[1] = options->has_arg ? ':' : '\0';
        }
    }
}

/* word is the last that was finished, which within a cluster of letters is the one before. */
static int refuse_option(const struct option_table *table, int code, const char *word)
{
    if (code == ':')
        return command_misuse("option '%s' needs a value", word);
    if (!optopt)
        return command_misuse("unknown or ambiguous option '%s'", word);
    if (command_option_name(table->rows, optopt))
        return command_misuse("option '--%s' takes no value", command_option_name(table->rows, optopt));
    return command_misuse("unknown option '-%c' (put -- before text that starts with a dash)", optopt);
}

static int print_help(const char *help)
{
    if (fputs(help, stdout) < 0 || fflush(stdout) != 0)
        return command_fail("standard output: %m");
    return EXIT_DONE;
}

static void refuse_repeat(const char *name, struct span once)
{
    for (uint64_t bit = 1; once.len; bit <<= 1, take_char(&once, ' ')) {
        if (!span_is(take_until(&once, ' '), name))
            continue;
        if (options_given & bit)
            exit(command_misuse("option '--%s' may be given only once", name));
        options_given |= bit;
    }
}

int command_next_option(int argc, char **argv, const struct command_syntax *syntax)
{
    struct option_table table = { .count = 0 };
    int code;

    snprintf(table.letters, sizeof(table.letters), "%s", syntax->in_order ? "+:" : ":");
    add_options(&table, shared_options);
    add_options(&table, syntax->options);
    add_options(&table, syntax->more_options);
    while ((code = getopt_long(argc, argv, table.letters, table.rows, NULL)) == OPTION_CONFIG)
        config_path = optarg;
    if (code == 'h')
        exit(print_help(syntax->help));
    if (code == '?' || code == ':')
        exit(refuse_option(&table, code, argv[optind - 1]));
    if (code != -1)
        refuse_repeat(command_option_name(table.rows, code), span_of(syntax->once));
    return code;
}

int command_run_subcommand(int argc, char **argv, const char *help, const struct subcommand *table)
{
    const struct command_syntax syntax = { .help = help, .in_order = 1 };
    char text[200] = "";

    command_next_option(argc, argv, &syntax);
    for (const struct subcommand *row = table; optind < argc && row->name; row++) {
        if (strcmp(argv[optind], row->name) == 0) {
            int first = optind;
            snprintf(title, sizeof(title), "cms %s %s", argv[0], row->name);
            optind = 0;
            return row->run(argc - first, argv + first);
        }
    }
    if (optind < argc)
        return command_misuse("unknown command '%s'", argv[optind]);
    for (const struct subcommand *row = table; row->name; row++)
        snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s%s",
                 row == table  ? ""
                 : row[1].name ? ", "
                               : " or ",
                 row->name);
    return command_misuse("name a command: %s", text);
}

const char *command_option_name(const struct option *options, int code)
{
    while (options->name && options->val != code)
        options++;
    return options->name;
}

int64_t command_number(const char *option, int64_t min, int64_t max)
{
    struct cms_error err;
    int64_t number;

    if (units_parse_number(optarg, min, max, &number, &err) < 0)
        exit(command_misuse("%s: %s", option, err.text));
    return number;
}

int64_t command_duration(const char *option)
{
    struct cms_error err;
    int64_t duration;

    if (units_parse_duration(optarg, &duration, &err) < 0)
        exit(command_misuse("%s: %s", option, err.text));
    return duration;
}

/* Elsewhere -w takes a node set, which would here be stored as one host that no search finds. */
bool command_is_one_host(const char *name)
{
    return !strpbrk(name, "[], \t\r\n");
}

const char *command_host(void)
{
    if (!*optarg || !command_is_one_host(optarg))
        exit(command_misuse("-w: '%s' is not the name of one node", optarg));
    return optarg;
}
