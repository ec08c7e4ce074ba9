/* A cursor is one AES block: the position, 32 random bits, and 32 zero bits by which it is recognised. */
#include "logmgr/query/veil.h"

#include "server/memory.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

enum {
    BLOCK_BYTES = 16
};

struct veil {
    EVP_CIPHER_CTX *covering, *lifting;
};

static EVP_CIPHER_CTX *create_cipher(const unsigned char *key, bool encrypts)
{
    EVP_CIPHER_CTX *cipher = memory_require(EVP_CIPHER_CTX_new());

    memory_require(EVP_CipherInit_ex(cipher, EVP_aes_128_ecb(), NULL, key, NULL, encrypts) ? cipher : NULL);
    EVP_CIPHER_CTX_set_padding(cipher, 0);
    return cipher;
}

struct veil *veil_create(uint64_t journal)
{
    struct veil *veil = memory_alloc(1, sizeof(*veil));
    unsigned char key[SHA256_DIGEST_LENGTH];

    memory_require(SHA256((const unsigned char *)&journal, sizeof(journal), key));
    *veil = (struct veil){ create_cipher(key, true), create_cipher(key, false) };
    return veil;
}

void veil_destroy(struct veil *veil)
{
    if (!veil)
        return;
    EVP_CIPHER_CTX_free(veil->covering);
    EVP_CIPHER_CTX_free(veil->lifting);
    free(veil);
}

static void transform(EVP_CIPHER_CTX *cipher, const uint64_t in[2], uint64_t out[2])
{
    int len = 0;

    EVP_CipherUpdate(cipher, (unsigned char *)out, &len, (const unsigned char *)in, BLOCK_BYTES);
    memory_require(len == BLOCK_BYTES ? cipher : NULL);
}

void veil_cover(struct veil *veil, uint64_t position, uint64_t halves[2])
{
    uint32_t salt = 0;

    RAND_bytes((unsigned char *)&salt, sizeof(salt));
    transform(veil->covering, (const uint64_t[]){ position, salt }, halves);
}

bool veil_lift(struct veil *veil, const uint64_t halves[2], uint64_t *position)
{
    uint64_t plain[2];

    transform(veil->lifting, halves, plain);
    *position = plain[0];
    return plain[1] <= UINT32_MAX;
}
