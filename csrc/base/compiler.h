/* Everything that differs between compilers. Defining SX_PORTABLE forces the plain C forms. */
#ifndef SX_COMPILER_H
#define SX_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "ssisexpr needs a little-endian processor"
#endif

#if defined(__GNUC__) && !defined(SX_PORTABLE)
#define SX_GNU 1
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define SX_INLINE static inline __attribute__((always_inline))
#else
#define SX_INLINE static inline
#endif
#define SX_NOINLINE __attribute__((noinline))
#define SX_OUT_OF_LINE static __attribute__((noinline, unused)) /* for a function in a header */
#define SX_LIKELY(x) __builtin_expect(!!(x), 1)
#define SX_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define SX_PREFETCH(address) __builtin_prefetch((const void *)(address))
#define SX_PREFETCH_TO_WRITE(address) __builtin_prefetch((const void *)(address), 1)
#define SX_PREFETCH_TO_L2(address) __builtin_prefetch((const void *)(address), 0, 2)
#else
#define SX_INLINE static inline
#define SX_NOINLINE
#define SX_OUT_OF_LINE static inline
#define SX_LIKELY(x) (x)
#define SX_UNLIKELY(x) (x)
#define SX_PREFETCH(address) ((void)(address))
#define SX_PREFETCH_TO_WRITE(address) ((void)(address))
#define SX_PREFETCH_TO_L2(address) ((void)(address))
#endif

/* Keeps a loop that holds `value` scalar, where GCC's vector form of it is the slower. */
#ifdef SX_GNU
#define SX_KEEP_SCALAR(value) __asm__("" : "+r"(value))
#else
#define SX_KEEP_SCALAR(value) ((void)0)
#endif

SX_INLINE uint64_t sx_scalar(uint64_t value)
{
    SX_KEEP_SCALAR(value);
    return value;
}

#ifdef _MSC_VER
#define SX_RESTRICT __restrict
#else
#define SX_RESTRICT restrict
#endif

SX_INLINE uint64_t sx_load64(const void *from)
{
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

SX_INLINE uint32_t sx_load32(const void *from)
{
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

SX_INLINE void sx_store64(void *to, uint64_t word) { memcpy(to, &word, sizeof word); }

SX_INLINE bool sx_bit(const uint8_t *bitmap, size_t index)
{
    return bitmap[index / 8] >> index % 8 & 1;
}

SX_INLINE uint64_t sx_reversed_bytes(uint64_t word)
{
    word = (word & 0x00FF00FF00FF00FFu) << 8 | (word >> 8 & 0x00FF00FF00FF00FFu);
    word = (word & 0x0000FFFF0000FFFFu) << 16 | (word >> 16 & 0x0000FFFF0000FFFFu);
    return word << 32 | word >> 32;
}

SX_INLINE unsigned sx_count_bits(uint64_t word)
{
#ifdef SX_GNU
    return (unsigned)__builtin_popcountll(word);
#else
    word -= word >> 1 & 0x5555555555555555u;
    word = (word & 0x3333333333333333u) + (word >> 2 & 0x3333333333333333u);
    return (unsigned)(((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0Fu) * 0x0101010101010101u >> 56);
#endif
}

/* The index of the lowest set bit. `word` is not 0. */
SX_INLINE unsigned sx_lowest_bit(uint64_t word)
{
#ifdef SX_GNU
    return (unsigned)__builtin_ctzll(word);
#else
    return sx_count_bits(~word & (word - 1));
#endif
}

SX_INLINE unsigned sx_lowest_bit_or_64(uint64_t word)
{
#if defined(SX_GNU) && defined(__aarch64__)
    /* GCC would make a branch of the test for 0. */
    __asm__("rbit %0, %0\n\tclz %0, %0" : "+r"(word));
    return (unsigned)word;
#else
    return word ? sx_lowest_bit(word) : 64;
#endif
}

/* The index of the highest set bit. `word` is not 0. */
SX_INLINE unsigned sx_highest_bit(uint64_t word)
{
#ifdef SX_GNU
    return 63 - (unsigned)__builtin_clzll(word);
#else
    for (unsigned shift = 1; shift < 64; shift *= 2)
        word |= word >> shift;
    return sx_count_bits(word) - 1;
#endif
}

/* The low half of a * b; the high half goes to *high. */
SX_INLINE uint64_t sx_multiply_wide(uint64_t a, uint64_t b, uint64_t *high)
{
#if defined(SX_GNU) && defined(__SIZEOF_INT128__)
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    *high = (uint64_t)(product >> 64);
    return (uint64_t)product;
#else
    uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    uint64_t middle = (a0 * b0 >> 32) + (uint32_t)(a1 * b0) + a0 * b1;
    *high = a1 * b1 + (a1 * b0 >> 32) + (middle >> 32);
    return a * b;
#endif
}

/* high * 2^64 / divisor, where high < divisor <= 2^63. */
SX_INLINE uint64_t sx_divide_wide(uint64_t high, uint64_t divisor)
{
#if defined(SX_GNU) && defined(__SIZEOF_INT128__)
    __extension__ unsigned __int128 dividend = (unsigned __int128)high << 64;
    return (uint64_t)(dividend / divisor);
#else
    uint64_t quotient = 0;
    for (unsigned bit = 0; bit < 64; bit++) {
        bool goes = (high *= 2) >= divisor;
        quotient = 2 * quotient + goes;
        high -= goes ? divisor : 0;
    }
    return quotient;
#endif
}

#endif
