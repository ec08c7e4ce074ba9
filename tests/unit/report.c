#include "server/report.h"

#include "unit.h"

#include <sys/mman.h>
#include <unistd.h>

static int real_stderr;
static char captured[4096];

static void begin_capture(void)
{
    int file = memfd_create("stderr", 0);

    real_stderr = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
}

/* Returns the number of lines. */
static int end_capture(void)
{
    ssize_t len = pread(STDERR_FILENO, captured, sizeof(captured) - 1, 0);
    int lines = 0;

    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    captured[len > 0 ? len : 0] = '\0';
    for (const char *c = captured; *c; c++)
        lines += *c == '\n';
    return lines;
}

static void a_message_is_one_harmless_line(void **unused)
{
    (void)unused;
    begin_capture();
    report("from %s", "a\nb\033[2J");
    assert_int_equal(end_capture(), 1);
    assert_null(strchr(captured, '\033'));
    assert_non_null(strstr(captured, "[2J\n"));
}

static void a_flood_is_limited_and_hides_no_other_message(void **unused)
{
    (void)unused;
    begin_capture();
    for (int i = 0; i < 1000; i++)
        report_limited("flood %d", i);
    report_limited("other");
    assert_int_equal(end_capture(), 6);
    assert_non_null(strstr(captured, ": other\n"));
}

static void an_outage_is_reported_at_its_start_and_end(void **unused)
{
    struct outage outage = { .subject = "database" };
    struct cms_error cause;

    (void)unused;
    begin_capture();
    outage_end(&outage);
    outage_begin(&outage, "refused");
    outage_begin(&outage, "timed out");
    int64_t since = outage_get(&outage, &cause);
    outage_end(&outage);
    assert_int_equal(end_capture(), 2);
    assert_non_null(strstr(captured, "database: refused\n"));
    assert_non_null(strstr(captured, "database: working again"));
    assert_true(since > 0);
    assert_string_equal(cause.text, "timed out");
    assert_int_equal(outage_get(&outage, NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_is_one_harmless_line),
        cmocka_unit_test(a_flood_is_limited_and_hides_no_other_message),
        cmocka_unit_test(an_outage_is_reported_at_its_start_and_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
