/* answer.h - gathers an answer's JSON lines and sends them in large pieces. */
#ifndef LOGMGR_QUERY_ANSWER_H
#define LOGMGR_QUERY_ANSWER_H

#include "common/buffer.h"
#include "server/http.h"

struct answer {
    struct http_request *http;
    int64_t timeout;  /* as for http_write() */
    int64_t deadline; /* on clock_steady(); it moves on by the time that sending takes */
    struct buffer lines;
    bool has_begun; /* something was sent */
    bool is_cut;    /* nothing more can be */
};

int answer_send(struct answer *answer, struct cms_error *err);
/* Call after each whole line: sends once enough has gathered. */
int answer_send_if_full(struct answer *answer, struct cms_error *err);
/* Appends a line such as {"warning":TEXT}. */
void answer_add_notice(struct answer *answer, const char *key, const char *text);

#endif
