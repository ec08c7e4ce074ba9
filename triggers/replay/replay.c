#include "triggers/replay/replay.h"

#include "common/take.h"
#include "common/text.h"
#include "server/report.h"
#include "triggers/language/program_path.h"
#include "triggers/replay/examples.h"
#include "triggers/replay/trial.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>

#define HELP                                                                                                 \
    "Usage:\n" REPLAY_USAGE "These do the work of cms trigger check and cms trigger test, whose --help\n"    \
    "explains the options.\n\nExample:\n  cms-triggerd --test gpu.conf --since 30d\n"

enum {
    EXIT_NONE_FIRED = 1,
    EXIT_TROUBLE = 2,
    FIRST_FOR_INPUT = 4, /* of the options: from here on, those with a value say how to read --input */
};

struct request {
    bool is_check, wants_help;
    struct trial_options trial;
};

static const struct option options[] = {
    { "config", required_argument, NULL, 'c' }, { "since", required_argument, NULL, 's' },
    { "until", required_argument, NULL, 'u' },  { "input", required_argument, NULL, 'i' },
    { "format", required_argument, NULL, 'f' }, { "columns", required_argument, NULL, 'l' },
    { "year", required_argument, NULL, 'y' },   { "tz", required_argument, NULL, 'z' },
    { "host", required_argument, NULL, 'w' },   { "json", no_argument, NULL, 'j' },
    { "check-rules", no_argument, NULL, 'k' },  { "test", no_argument, NULL, 'e' },
    { "help", no_argument, NULL, 'h' },         { 0 },
};

static bool is_for_us(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--check-rules") == 0 || strcmp(argv[i], "--test") == 0)
            return true;
    return false;
}

static int read_options(struct request *request, int argc, char **argv, struct cms_error *err)
{
    struct trial_options *trial = &request->trial;
    const char **values[] = { &trial->config,  &trial->since, &trial->until, &trial->input, &trial->format,
                              &trial->columns, &trial->year,  &trial->zone,  &trial->host };

    for (int letter; (letter = getopt_long(argc, argv, "c:w:h", options, NULL)) != -1;) {
        if (letter == '?')
            return cms_error_set(err, EINVAL, "try --help");
        request->is_check |= letter == 'k';
        request->wants_help |= letter == 'h';
        trial->is_json |= letter == 'j';
        for (size_t i = 0; i < ARRAY_SIZE(values); i++)
            if (options[i].val == letter)
                *values[i] = optarg;
    }
    for (size_t i = FIRST_FOR_INPUT; !trial->input && i < ARRAY_SIZE(values); i++)
        if (*values[i])
            return cms_error_set(err, EINVAL, "--%s says how to read a file, and needs --input",
                                 options[i].name);
    return optind < argc || request->wants_help ? 0 : cms_error_set(err, EINVAL, "name a rule file");
}

/* As a compiler's, so that editors find the place. */
static void print_problems(const char *lines)
{
    struct buffer out = { 0 };

    for (struct span rest = span_of(lines), line; take_line(&rest, &line);) {
        text_add_printable(&out, line);
        buffer_add_char(&out, '\n');
    }
    fputs(buffer_text(&out), stderr);
    buffer_release(&out);
}

static bool passes(const struct rules *rules, const struct rule *rule, const config_setting_t *example)
{
    struct buffer seen = { 0 };
    struct cms_error err;
    bool has_passed = example_run(rules, rule, example, &seen, &err) == 0;

    if (!has_passed) {
        print_problems(err.text);
        print_problems(buffer_text(&seen));
    }
    buffer_release(&seen);
    return has_passed;
}

/* No error, since rules are often written on another machine. */
static void look_for_programs(struct actions actions)
{
    struct buffer path = { 0 };
    struct cms_error warning;

    for (size_t i = 0; i < actions.count; i++) {
        const struct action *action = &actions.items[i];
        if (action->kind != ACTION_EXEC || program_path_find(template_prefix(action->exec.arguments[0]),
                                                             config_folder(action->exec.setting), &path))
            continue;
        config_fail(action->exec.setting, &warning, "warning: this machine has no executable %s",
                    buffer_text(&path));
        print_problems(warning.text);
    }
    buffer_release(&path);
}

static int check(const struct rules *rules)
{
    size_t count = rules_count(rules), examples = 0, failures = 0;

    for (size_t i = 0; i < count; i++) {
        const struct rule *rule = rules_get(rules, i);
        look_for_programs(rule->actions);
        look_for_programs(rule->recovery.actions);
        for (size_t step = 0; step < rule->escalate.step_count; step++)
            look_for_programs(rule->escalate.steps[step]);
        for (int at = 0; rule->examples && at < config_setting_length(rule->examples); at++, examples++)
            failures += !passes(rules, rule, config_setting_get_elem(rule->examples, at));
    }
    printf("%zu rule%s, %zu example%s: ", count, count == 1 ? "" : "s", examples, examples == 1 ? "" : "s");
    if (failures)
        printf("%zu failed\n", failures);
    else
        puts("ok");
    return failures ? EXIT_TROUBLE : 0;
}

static int test(const struct rules *rules, const struct trial_options *trial)
{
    struct cms_error err;
    int64_t firings = trial_run(rules, trial, &err);

    if (firings < 0)
        report("%s", err.text);
    return firings < 0 ? EXIT_TROUBLE : firings ? 0 : EXIT_NONE_FIRED;
}

static int run(const struct request *request, const char *const *paths, size_t count)
{
    struct cms_error err;
    struct rules *rules = rules_load(paths, count, &err);

    if (!rules) {
        print_problems(err.text);
        return EXIT_TROUBLE;
    }
    print_problems(rules_warnings(rules));
    if (!rules_count(rules))
        report("warning: there are no rules; of a folder, only the *.conf files are read");
    int status = request->is_check ? check(rules) : test(rules, &request->trial);
    rules_destroy(rules);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    report("cannot write to standard output: %m");
    return EXIT_TROUBLE;
}

int replay_main(int argc, char **argv)
{
    struct request request = { 0 };
    struct cms_error err;

    if (!is_for_us(argc, argv))
        return -1;
    if (read_options(&request, argc, argv, &err) < 0) {
        report("%s", err.text);
        return EXIT_TROUBLE;
    }
    if (request.wants_help)
        return fputs(HELP, stdout) < 0 ? EXIT_TROUBLE : 0;
    return run(&request, (const char *const *)argv + optind, (size_t)(argc - optind));
}
