/* log.c - cms log: adding a message, or a record for each line of standard input. */
#include "cli/command.h"
#include "cli/session.h"
#include "common/line_reader.h"
#include "common/record.h"

#include <errno.h>
#include <unistd.h>

enum {
    OPTION_FIELD = OPTION_FIRST,
    OPTION_TYPE,
    OPTION_JOB,
    OPTION_PID,
    OPTION_TIMEOUT
};

/* From --program on, an option sets the record's key of the same name. */
static const struct option options[] = {
    { "priority", required_argument, NULL, 'p' },
    { "field", required_argument, NULL, OPTION_FIELD },
    { "timeout", required_argument, NULL, OPTION_TIMEOUT },
    { "program", required_argument, NULL, 't' },
    { "host", required_argument, NULL, 'w' },
    { "type", required_argument, NULL, OPTION_TYPE },
    { "job", required_argument, NULL, OPTION_JOB },
    { "pid", required_argument, NULL, OPTION_PID },
    { 0 },
};

static const struct command_syntax syntax = {
    .help = "Usage: cms log [OPTION]... [MESSAGE]...\n"
            "Add a record, or one for each line of standard input. Returns once they are safe.\n\n"
            "  -p, --priority P   FACILITY.SEVERITY or SEVERITY; user.notice by default\n"
            "  -t, --program P    cms by default\n"
            "  -w, --host HOST    this host by default\n"
            "      --field K=V    may be repeated\n"
            "      --type T, --job ID, --pid PID\n"
            "      --timeout AGE  fail after waiting this long for the manager\n\n"
            "Examples:\n"
            "  cms log -p local0.err -t epilog --job 4127 'scratch not clean'\n"
            "  ./burn-in 2>&1 | cms log -t burn-in --field rack=12\n",
    .options = options,
    .once = "host job",
};

static int set_field(struct cms_record *record, const char *text, struct cms_error *err)
{
    const char *equals = strchr(text, '=');

    if (!equals || equals == text)
        return cms_error_set(err, EINVAL, "--field takes KEY=VALUE, not '%s'", text);
    return cms_record_set_field(record, strndupa(text, (size_t)(equals - text)), equals + 1, err);
}

static int set_priority(struct cms_record *record, const char *text, struct cms_error *err)
{
    const char *dot = strchr(text, '.');

    if (dot && cms_record_set(record, "facility", strndupa(text, (size_t)(dot - text)), err) < 0)
        return -1;
    return cms_record_set(record, "severity", dot ? dot + 1 : text, err);
}

static int read_options(struct cms_record *record, int argc, char **argv, struct cms_error *err)
{
    int code, result = cms_record_set(record, "program", "cms", err);

    while (result == 0 && (code = command_next_option(argc, argv, &syntax)) != -1) {
        if (code == 'w' && !command_is_one_host(optarg)) /* refusing would lose a script's message */
            command_warn("warning: '%s' is stored as the name of one host", optarg);
        if (code == 'p')
            result = set_priority(record, optarg, err);
        else if (code == OPTION_FIELD)
            result = set_field(record, optarg, err);
        else if (code == OPTION_TIMEOUT)
            session_take_timeout();
        else
            result = cms_record_set(record, command_option_name(options, code), optarg, err);
    }
    return result;
}

static int log_words(struct cms *cms, const struct cms_record *record, char **words, struct cms_error *err)
{
    struct buffer message = { 0 };

    for (; *words; words++)
        buffer_printf(&message, "%s%s", *words, words[1] ? " " : "");
    int result = message.failed ? cms_error_set(err, ENOMEM, "out of memory")
                                : cms_log_record(cms, record, buffer_data(&message), buffer_len(&message),
                                                 CMS_LOG_WAIT, err);
    buffer_release(&message);
    return result;
}

static int log_lines(struct cms *cms, const struct cms_record *record, struct cms_error *err)
{
    /* Enough for the manager to see that a line is too long, even without a carriage return. */
    struct line_reader reader = { .source = source_create(STDIN_FILENO, false, err),
                                  .max_len = RECORD_MESSAGE_MAX + 2 };
    int result = reader.source ? 0 : -1, more;
    struct span line;

    while (result == 0 && (more = line_reader_next(&reader, &line, err)) != 0) {
        if (more < 0) {
            result = cms_error_set(err, EIO, "standard input: %s", err->text);
        } else {
            line.len -= line.len && line.data[line.len - 1] == '\r';
            result = cms_log_record(cms, record, line.data, line.len, CMS_LOG_WAIT, err);
        }
    }
    line_reader_release(&reader);
    return result;
}

static int run(const struct cms_record *record, char **words)
{
    struct cms *cms = session_open();
    struct cms_error err;
    int status = EXIT_DONE;

    if (!cms)
        return EXIT_TROUBLE;
    if ((*words ? log_words(cms, record, words, &err) : log_lines(cms, record, &err)) < 0 ||
        cms_flush(cms, &err) < 0)
        status = command_fail("%s", err.text);
    cms_close(cms);
    return status;
}

int command_log(int argc, char **argv)
{
    struct cms_error err;
    struct cms_record *record = cms_record_create(&err);

    if (!record)
        return command_fail("%s", err.text);
    int status = read_options(record, argc, argv, &err) < 0 ? command_misuse("%s", err.text)
                                                            : run(record, argv + optind);
    cms_record_destroy(record);
    return status;
}
