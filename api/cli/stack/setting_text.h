/* setting_text.h - where a setting lies in the text of its file, so that an edit can keep all the rest.
 * Each returns NULL if there is no such place. */
#ifndef CLI_STACK_SETTING_TEXT_H
#define CLI_STACK_SETTING_TEXT_H

#include "common/config.h"

/* The start of its name. */
const char *setting_text_find(const char *text, const config_setting_t *setting);
/* From there: the end of its value, which is a string or in brackets, and that of its count'th item. */
const char *setting_text_end(const char *name);
const char *setting_text_item_end(const char *name, int count);

#endif
