/* filter_message.h - a filter's conditions on the message: texts, nots and regexes. Private to filter*.c. */
#ifndef COMMON_FILTER_MESSAGE_H
#define COMMON_FILTER_MESSAGE_H

#include "common/filter.h"
#include "common/filter_regex.h"

enum message_test_kind {
    MESSAGE_HAS_TEXT,
    MESSAGE_LACKS_TEXT,
    MESSAGE_MATCHES_REGEX,
};

/* A zeroed struct has no conditions. The two switches may be set until it is finished. */
struct filter_message {
    bool ignore_case, whole_word;
    struct message_test *tests;
    size_t test_count;
    struct filter_literal *literals;
    size_t literal_count;
};

int filter_message_add(struct filter_message *message, enum message_test_kind kind, struct span value,
                       struct cms_error *err);
int filter_message_finish(struct filter_message *message, struct cms_error *err);
enum regex_result filter_message_match(const struct filter_message *message, struct span text,
                                       struct regex_scratch *scratch);
void filter_message_release(struct filter_message *message);

#endif
