/* webhook.c - posting JSON to a URL. No message names the URL, which is often a secret. */
#include "triggers/actions/action.h"

#include "common/clock.h"
#include "server/memory.h"

#include <errno.h>
#include <sys/param.h>

#include <curl/curl.h>

struct post {
    const struct attempt *attempt;
    struct outcome *outcome;
    struct curl_slist *headers;
    char cause[CURL_ERROR_SIZE];
};

int webhook_prepare(struct cms_error *err)
{
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);

    return code ? cms_error_set(err, EIO, "cannot start libcurl: %s", curl_easy_strerror(code)) : 0;
}

static size_t keep_answer(const char *bytes, size_t size, size_t count, void *context)
{
    struct post *post = context;
    size_t room = (size_t)json_whole(post->attempt->step, "max_output") - buffer_len(&post->outcome->output);

    buffer_add(&post->outcome->output, bytes, MIN(size * count, room));
    return size * count;
}

static int is_cancelled(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return *((const struct post *)context)->attempt->cancelled;
}

/* The first of a name stays, so the rule's own go in before ours. */
static void add_header(struct post *post, const char *name, const char *value)
{
    struct buffer line = { 0 };
    size_t len = strlen(name);

    for (const struct curl_slist *old = post->headers; old; old = old->next)
        if (strncasecmp(old->data, name, len) == 0 && old->data[len] == ':')
            return;
    buffer_printf(&line, "%s: %s", name, value);
    post->headers = memory_require(curl_slist_append(post->headers, buffer_text(&line)));
    buffer_release(&line);
}

static void make_headers(struct post *post)
{
    const char *name;
    json_t *value;

    json_object_foreach (json_object_get(post->attempt->step, "headers"), name, value)
        add_header(post, name, json_string_value(value));
    add_header(post, "Content-Type", "application/json");
    add_header(post, "User-Agent", "cms-triggerd/" CMS_VERSION);
    add_header(post, "Idempotency-Key", json_text(post->attempt->step, "id"));
    add_header(post, "Expect", ""); /* to libcurl: send the body at once */
}

/* libcurl verifies certificates and follows no redirect, unless told otherwise. */
static CURLcode perform(CURL *curl, struct post *post)
{
    const json_t *step = post->attempt->step;
    const char *ca_file = json_text(step, "ca_file"), *body = json_text(step, "body");

    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L); /* a value of ".." stays where it is */
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAX(json_whole(step, "timeout") / USEC_PER_MSEC, 1));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, post->headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body ? body : json_text(post->attempt->firing, "record"));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, post->cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, post);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, post);
    if (ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    CURLcode code = curl_easy_setopt(curl, CURLOPT_URL, json_text(step, "url"));
#if LIBCURL_VERSION_NUM >= 0x075500
    code = code ? code : curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    code = code ? code : curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    return code ? code : curl_easy_perform(curl);
}

static void judge(CURL *curl, CURLcode code, const struct post *post)
{
    struct outcome *outcome = post->outcome;
    long sent = 0;

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &outcome->http_status);
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent);
    long status = outcome->http_status;
    if (status / 100 == 2)
        return;
    if (status) {
        outcome->result = ATTEMPT_FAILED;
        buffer_printf(&outcome->cause, "the server answered %ld", status);
        outcome->may_retry = status >= 500 || status == 408 || status == 429;
        return;
    }
    outcome_set(outcome,
                code == CURLE_OPERATION_TIMEDOUT    ? ATTEMPT_TIMEOUT
                : code == CURLE_ABORTED_BY_CALLBACK ? ATTEMPT_INTERRUPTED
                                                    : ATTEMPT_FAILED,
                post->cause[0] ? post->cause : curl_easy_strerror(code));
    outcome->may_retry = !sent; /* else the server may have acted */
}

static void run(const struct attempt *attempt, struct outcome *outcome)
{
    struct post post = { .attempt = attempt, .outcome = outcome };
    CURL *curl = memory_require(curl_easy_init());

    make_headers(&post);
    judge(curl, perform(curl, &post), &post);
    curl_easy_cleanup(curl);
    curl_slist_free_all(post.headers);
}

static void plan(const struct firing *firing, const struct action *action, json_t *step)
{
    const struct named_template *header = action->webhook.headers;
    json_t *headers = memory_require(json_object());

    for (size_t i = 0; i < action->webhook.header_count; i++)
        json_object_set_new(headers, header[i].name, action_expand(firing, header[i].value));
    json_object_set_new(step, "headers", headers);
    json_object_set_new(step, "url", action_expand(firing, action->webhook.url));
    if (action->webhook.body)
        json_object_set_new(step, "body", action_expand(firing, action->webhook.body));
}

const struct action_type webhook_action = { .plan = plan, .run = run };
