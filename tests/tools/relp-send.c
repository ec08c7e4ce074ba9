/* relp-send - sends each line of standard input as a RELP message, through librelp.
 * After a broken connection it reconnects, and librelp resends what was not acknowledged.
 * Exits 0 only when every line was acknowledged. A window of empty messages follows the last line. */
#include <getopt.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include <librelp.h>

enum {
    RETRY_USEC = 50000
};

struct sender {
    char *host, *port;
    int window;
    int timeout; /* seconds to wait for an acknowledgement, and again for a new connection */
    relpEngine_t *engine;
    relpClt_t *client;
    bool has_session;
    unsigned reconnects;
};

static void __attribute__((noreturn)) fail(const char *cause)
{
    fprintf(stderr, "relp-send: %s\n", cause);
    exit(2);
}

static int positive_number(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);

    if (*end || number < 1 || number > 1000000)
        fail("--window and --timeout take a number from 1 to 1000000");
    return (int)number;
}

static void read_arguments(struct sender *sender, int argc, char **argv)
{
    static const struct option options[] = { { "window", required_argument, NULL, 'w' },
                                             { "timeout", required_argument, NULL, 't' },
                                             { 0 } };
    int option;

    while ((option = getopt_long(argc, argv, "", options, NULL)) != -1 && option != '?')
        *(option == 'w' ? &sender->window : &sender->timeout) = positive_number(optarg);
    if (option == '?' || argc - optind != 2)
        fail("usage: relp-send HOST PORT [--window N] [--timeout SECONDS] < LINES");
    sender->host = argv[optind];
    sender->port = argv[optind + 1];
}

static void create_client(struct sender *sender)
{
    if (relpEngineConstruct(&sender->engine) || relpEngineSetDbgprint(sender->engine, NULL) ||
        relpEngineSetEnableCmd(sender->engine, (unsigned char *)"syslog", eRelpCmdState_Required) ||
        relpEngineCltConstruct(sender->engine, &sender->client) ||
        relpCltSetWindowSize(sender->client, sender->window) ||
        relpCltSetTimeout(sender->client, (unsigned)sender->timeout))
        fail("cannot set up librelp");
}

static void connect_patiently(struct sender *sender)
{
    time_t deadline = time(NULL) + sender->timeout;

    while (sender->has_session ? relpCltReconnect(sender->client)
                               : relpCltConnect(sender->client, AF_UNSPEC, (unsigned char *)sender->port,
                                                (unsigned char *)sender->host)) {
        if (time(NULL) >= deadline)
            fail("the receiver does not answer");
        usleep(RETRY_USEC);
    }
    sender->has_session = true;
}

static void send_message(struct sender *sender, char *message, size_t len)
{
    while (relpCltSendSyslog(sender->client, (unsigned char *)message, len) != RELP_RET_OK) {
        sender->reconnects++;
        connect_patiently(sender);
    }
}

/* librelp reports no acknowledgements, but sends only while fewer than a window of them are missing.
 * So once more than a window of empty messages has gone out on one connection, every line has its own. */
static void await_acknowledgements(struct sender *sender)
{
    unsigned reconnects;

    do {
        reconnects = sender->reconnects;
        for (int sent = 0; sent <= sender->window; sent++)
            send_message(sender, "", 0);
    } while (reconnects != sender->reconnects);
}

int main(int argc, char **argv)
{
    struct sender sender = { .window = 128, .timeout = 60 };
    char *line = NULL;
    size_t size = 0;
    ssize_t len;

    read_arguments(&sender, argc, argv);
    signal(SIGPIPE, SIG_IGN);
    create_client(&sender);
    connect_patiently(&sender);
    while ((len = getline(&line, &size, stdin)) > 0)
        send_message(&sender, line, (size_t)len - (line[len - 1] == '\n'));
    free(line);
    if (ferror(stdin))
        fail("cannot read standard input");
    await_acknowledgements(&sender);
    if (sender.reconnects)
        fprintf(stderr, "relp-send: reconnected %u times\n", sender.reconnects);
    relpEngineCltDestruct(sender.engine, &sender.client);
    relpEngineDestruct(&sender.engine);
    return 0;
}
