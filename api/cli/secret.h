/* secret.h - new tokens and passwords. */
#ifndef CLI_SECRET_H
#define CLI_SECRET_H

#include "common/error.h"

enum {
    SECRET_SIZE = 65
};

/* 256 random bits in hex, and a NUL. */
int secret_draw(char secret[SECRET_SIZE], struct cms_error *err);

#endif
