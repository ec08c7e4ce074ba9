/* solver.c - an instrumented program. Each line of input is a call: "begin NAME", "end NAME", "steps N" or
 * "flood N". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cms/trace.h>

static void step(long number)
{
    cms_trace_begin("step");
    cms_trace_begin("halo");
    cms_trace_send(7, 0, 1000);
    cms_trace_receive(8, 0, 24);
    cms_trace_end("halo");
    nanosleep(&(struct timespec){ .tv_nsec = 2000000 }, NULL);
    cms_trace_counter("residual", 1.0 / (double)number);
    cms_trace_end("step");
}

int main(void)
{
    char line[200];

    printf("%s\n", cms_trace_enabled() ? "traced" : "not traced");
    fflush(stdout);
    while (fgets(line, sizeof(line), stdin)) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "begin ", 6) == 0)
            cms_trace_begin(line + 6);
        else if (strncmp(line, "end ", 4) == 0)
            cms_trace_end(line + 4);
        else if (strncmp(line, "steps ", 6) == 0)
            for (long i = 1; i <= strtol(line + 6, NULL, 10); i++)
                step(i);
        else if (strncmp(line, "flood ", 6) == 0)
            for (long i = strtol(line + 6, NULL, 10); i > 0; i--)
                cms_trace_send(1, 0, 0);
    }
    return 0;
}
