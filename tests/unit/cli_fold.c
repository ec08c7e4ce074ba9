/* cli_fold.c - a storm becomes one line, and a lone record stays itself. */
#include "cli/fold.h"
#include "common/clock.h"
#include "lib/row.h"
#include "unit.h"

static void add(struct fold *fold, int node, const char *message, int64_t now)
{
    struct buffer line = { 0 };

    buffer_printf(&line,
                  "{\"time\":\"2026-12-24T07:00:%02d.000000Z\",\"host\":\"nid%05d\",\"severity\":\"err\","
                  "\"message\":\"%s\"}",
                  node % 60, node, message);
    struct cms_row row = { .json = buffer_span(&line) };
    fold_add(fold, &row, now);
    row_release(&row);
    buffer_release(&line);
}

static void a_storm_shows_its_count_nodes_and_pattern(void **unused)
{
    struct output output = { .fd = OUTPUT_KEEP };
    struct fold *fold = fold_create(&output, FORM_TEXT);

    (void)unused;
    setenv("TZ", "UTC", 1);
    for (int i = 0; i < 1624; i++) {
        add(fold, 1 + i % 812, i % 2 ? "lost link 17 now" : "lost link 4 now", 0);
        if (i == 5)
            add(fold, 7, "fan \\u001b[31m stopped", 0);
    }
    add(fold, 1, "took 9 tries", 0);
    add(fold, 3, "took 9 tries", 0);
    fold_show(fold, 0);
    assert_string_equal(buffer_text(&output.text),
                        "1,624x nid[00001-00812] lost link <*> now\n"
                        "2026-12-24 07:00:07.000 nid00007 err -: fan \\x1b[31m stopped\n"
                        "2x nid[00001,00003] took 9 tries\n");
    fold_destroy(fold);
    buffer_release(&output.text);
}

static void a_lone_line_is_due_soon_and_a_storm_once_a_second(void **unused)
{
    struct output output = { .fd = OUTPUT_KEEP };
    struct fold *fold = fold_create(&output, FORM_JSON);

    (void)unused;
    assert_int_equal(fold_due_at(fold), INT64_MAX);
    add(fold, 2, "a", 0);
    add(fold, 1, "a", 100 * USEC_PER_MSEC);
    assert_int_equal(fold_due_at(fold), 200 * USEC_PER_MSEC);
    fold_show(fold, 200 * USEC_PER_MSEC);
    assert_string_equal(
        buffer_text(&output.text),
        "{\"pattern\":\"a\",\"message\":\"a\",\"count\":2,\"first\":\"2026-12-24T07:00:01.000000Z\","
        "\"last\":\"2026-12-24T07:00:02.000000Z\",\"nodes\":\"nid[00001-00002]\"}\n");
    assert_int_equal(fold_due_at(fold), INT64_MAX);
    add(fold, 1, "a", 201 * USEC_PER_MSEC);
    assert_int_equal(fold_due_at(fold), 1200 * USEC_PER_MSEC);
    fold_destroy(fold);
    buffer_release(&output.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_storm_shows_its_count_nodes_and_pattern),
        cmocka_unit_test(a_lone_line_is_due_soon_and_a_storm_once_a_second),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
