#include "server/daemon_process.h"

#include "common/clock.h"
#include "server/subprocess.h"
#include "unit.h"

#include <signal.h>

static void a_childs_exit_code_is_known_though_our_parent_ignored_sigchld(void **unused)
{
    const struct subprocess child = { .argv = (const char *const[]){ "sh", "-c", "exit 3", NULL },
                                      .timeout = 60 * USEC_PER_SEC };
    struct subprocess_result result = { 0 };

    (void)unused;
    signal(SIGCHLD, SIG_IGN);
    process_prepare();
    assert_int_equal(subprocess_run(&child, &result, &(struct cms_error){ "" }), -1);
    assert_int_equal(result.exit_code, 3);
    subprocess_result_release(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_childs_exit_code_is_known_though_our_parent_ignored_sigchld),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
