#include "server/daemon_options.h"

#include "server/report.h"

#include <getopt.h>
#include <stdio.h>

static void print_help(const struct daemon_type *type)
{
    printf("Usage: cms-%s [OPTION]...\n%s%s\n\n"
           "  -c, --config FILE    read FILE (default: $CMS_CONFIG, else " CONFIG_SYSTEM_PATH ",\n"
           "                       else that of your private stack)\n%s"
           "  -t, --check          check the configuration and exit\n"
           "  -p, --pid-file FILE  keep the process id in FILE while running\n"
           "  -h, --help           print this help\n"
           "  -V, --version        print the version\n\n"
           "It stays in the foreground. SIGHUP reloads the configuration; SIGTERM stops it.\n"
           "See cms-%s(8) and cms.conf(5).\n\n"
           "Example:\n"
           "  cms-%s --check --config " CONFIG_SYSTEM_PATH "\n",
           type->name, type->more_usage ? type->more_usage : "", type->summary,
           type->instance_help ? type->instance_help : "", type->name, type->name);
}

static struct daemon_options misused(const struct daemon_type *type)
{
    fprintf(stderr, "Try 'cms-%s --help'.\n", type->name);
    return (struct daemon_options){ .action = DAEMON_MISUSED };
}

struct daemon_options daemon_options_parse(const struct daemon_type *type, int argc, char **argv)
{
    struct daemon_options options = { .action = DAEMON_RUN };
    const struct option known_options[] = {
        { "config", required_argument, NULL, 'c' },
        { "check", no_argument, NULL, 't' },
        { "pid-file", required_argument, NULL, 'p' },
        { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, 'V' },
        { type->instance_option, required_argument, NULL, 'i' }, /* without a name, the list ends here */
        { 0 },
    };

    for (int letter; (letter = getopt_long(argc, argv, "c:tp:hV", known_options, NULL)) != -1;) {
        switch (letter) {
        case 'c':
            options.config = optarg;
            break;
        case 't':
            options.action = DAEMON_CHECK;
            break;
        case 'p':
            options.pid_file = optarg;
            break;
        case 'i':
            options.instance = optarg;
            break;
        case 'h':
            print_help(type);
            return (struct daemon_options){ .action = DAEMON_DONE };
        case 'V':
            printf("cms-%s " CMS_VERSION "\n", type->name);
            return (struct daemon_options){ .action = DAEMON_DONE };
        default:
            return misused(type);
        }
    }
    if (optind == argc)
        return options;
    report("unexpected argument '%s'; a configuration file goes after --config", argv[optind]);
    return misused(type);
}
