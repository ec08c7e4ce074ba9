/* error.h - how every call of libcms says why it failed. */
#ifndef CMS_ERROR_H
#define CMS_ERROR_H

/* Owned by the caller, usually on its stack. Every call accepts NULL in its place. */
struct cms_error {
    char text[256];
};

#endif
