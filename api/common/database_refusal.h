/* database_refusal.h - which setting to look at when a login fails. The daemons' library and the mariadb
 * client use the same words, and those seldom name the cause. */
#ifndef COMMON_DATABASE_REFUSAL_H
#define COMMON_DATABASE_REFUSAL_H

#include "common/database_settings.h"

/* Adds advice to err, which quotes the refusal of one of the TCP hosts. Keeps errno, and returns -1. */
int database_refusal_explain(const struct database_settings *settings, const struct database_host *host,
                             struct cms_error *err);

#endif
