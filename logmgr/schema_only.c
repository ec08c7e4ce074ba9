#include "logmgr/schema_only.h"

#include "common/config_sections.h"
#include "server/database.h"
#include "server/report.h"

#include <getopt.h>
#include <stdio.h>

#define HELP                                                                                                 \
    "Usage: " SCHEMA_ONLY_USAGE                                                                              \
    "Make or upgrade the database's tables and views, as every start does, and exit.\n\n"                    \
    "Example:\n  cms-logmgrd --migrate --config /etc/cms/cms.conf\n"

enum {
    EXIT_TROUBLE = 2
};

/* The first connection migrates. */
static int connect_once(const char *config, struct cms_error *err)
{
    char *path = config_find(config, err);
    struct config_file *file = path ? config_file_load(path, err) : NULL;
    struct config_sections sections = { 0 };
    struct database *database = file && config_sections_read(file, &sections, err) == 0
                                    ? database_create(sections.database, err)
                                    : NULL;
    struct database_connection *connection = database ? database_acquire(database, err) : NULL;
    int result = connection ? 0 : -1;

    database_release(connection);
    database_destroy(database);
    config_file_destroy(file);
    free(path);
    return result;
}

int schema_only_main(int argc, char **argv)
{
    static const struct option options[] = {
        { "config", required_argument, NULL, 'c' },
        { "migrate", no_argument, NULL, 'm' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    const char *config = NULL;
    struct cms_error err;

    for (int letter; (letter = getopt_long(argc, argv, "c:h", options, NULL)) != -1;) {
        if (letter == 'h')
            return fputs(HELP, stdout) < 0 ? EXIT_TROUBLE : 0;
        if (letter == '?')
            return EXIT_TROUBLE;
        if (letter == 'c')
            config = optarg;
    }
    if (optind < argc)
        report("unexpected argument '%s'; a configuration file goes after --config", argv[optind]);
    else if (connect_once(config, &err) < 0)
        report("%s", err.text);
    else
        return 0;
    return EXIT_TROUBLE;
}
