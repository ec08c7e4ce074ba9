#include "logmgr/input/file_names.h"

#include "unit.h"

#include <stdlib.h>

static void check_text(char *actual, const char *expected)
{
    assert_string_equal(actual ? actual : "none", expected);
    free(actual);
}

static void rotated_names_lead_back(void **unused)
{
    static const char *const names[][2] = {
        { "/d/x.log.1", "/d/x.log" },
        { "/d/x.log.old", "/d/x.log" },
        { "/d/x.12.log", "/d/x.log" },
        { "/d/x.log-20261224", "/d/x.log" },
        { "n-17-2026-12-24.log", "n-17.log" },
        { "x.log-20261224-1798070400", "x.log" },
        { "messages.2", "messages" },
        { "/d/x.log", "none" },
        { "/d.1/node-17", "none" },
        { "nid00017.log", "none" },
        { "console.c0-0c0s0n1", "none" },
        { "/d/.1", "none" },
    };

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        check_text(file_name_before_rotation(names[i][0]), names[i][1]);
}

static void the_host_comes_from_the_name(void **unused)
{
    struct file_naming naming = { .named_for_host = true };

    (void)unused;
    check_text(file_naming_host(&naming, "/d/n1.hpc.example.log"), "n1.hpc.example");
    check_text(file_naming_host(&naming, "/d/console.c0-0c0s0n1"), "c0-0c0s0n1");
    check_text(file_naming_host(&naming, "/d/n1.console"), "n1");
    assert_int_equal(file_naming_set_regex(&naming, "/hosts/([^/]+)/", NULL), 0);
    check_text(file_naming_host(&naming, "/hosts/gpu7/serial.log"), "gpu7");
    check_text(file_naming_host(&naming, "/elsewhere/n2.log"), "n2");
    file_naming_release(&naming);
    check_text(file_naming_host(&(struct file_naming){ .host = "smw" }, "/d/n1.log"), "smw");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rotated_names_lead_back),
        cmocka_unit_test(the_host_comes_from_the_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
