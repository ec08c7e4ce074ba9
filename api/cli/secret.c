#include "cli/secret.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>

int secret_draw(char secret[SECRET_SIZE], struct cms_error *err)
{
    unsigned char random[SECRET_SIZE / 2];

    if (getentropy(random, sizeof(random)) < 0)
        return cms_error_set(err, errno, "cannot make a secret: %m");
    for (size_t i = 0; i < sizeof(random); i++)
        snprintf(secret + 2 * i, SECRET_SIZE - 2 * i, "%02x", random[i]);
    return 0;
}
