// cpus: cortex-m4 cortex-m33 cortex-a9 cortex-a53-big
// configurations: O0 O2 gnu-as
// The DSP, SIMD32 and saturation intrinsics of arm_acle.h give what GCC's build of them gives.
#include "check.h"
#include <arm_acle.h>

#define PARALLEL(X, kind) X(kind##add8(a, b)) X(kind##add16(a, b)) X(kind##sub8(a, b)) \
    X(kind##sub16(a, b)) X(kind##asx(a, b)) X(kind##sax(a, b))
#define SELECTED(X, first) X((first(a, b), __sel(b, c)))
#define OPERATIONS(X) \
    PARALLEL(X, __s) PARALLEL(X, __q) PARALLEL(X, __sh) PARALLEL(X, __u) PARALLEL(X, __uq) PARALLEL(X, __uh) \
    SELECTED(X, __sadd8) SELECTED(X, __usub16) \
    X(__qadd(a, b)) X(__qsub(a, b)) X(__qdbl(a)) X(__ssat(a, 1)) X(__ssat(a, 12)) X(__ssat(a, 32)) \
    X(__usat(a, 0)) X(__usat(a, 31)) X(__ssat16(a, 1)) X(__ssat16(a, 16)) X(__usat16(a, 0)) X(__usat16(a, 15)) \
    X(__smlabb(a, b, c)) X(__smlatb(a, b, c)) X(__smlabt(a, b, c)) X(__smlatt(a, b, c)) \
    X(__smlawb(a, b, c)) X(__smlawt(a, b, c)) X(__smuad(a, b)) X(__smuadx(a, b)) X(__smusd(a, b)) X(__smusdx(a, b)) \
    X(__smlad(a, b, c)) X(__smladx(a, b, c)) X(__smlsd(a, b, c)) X(__smlsdx(a, b, c)) \
    X(__smlald(a, b, wide)) X(__smlaldx(a, b, wide)) X(__smlsld(a, b, wide)) X(__smlsldx(a, b, wide)) \
    X(__usad8(a, b)) X(__usada8(a, b, c)) X(__sxtb16(a)) X(__uxtb16(a)) X(__sxtab16(a, b)) X(__uxtab16(a, b))

#ifdef __clang__
#define HALVES(X) X(__smulbb(a, b)) X(__smulbt(a, b)) X(__smultb(a, b)) X(__smultt(a, b)) \
    X(__smulwb(a, b)) X(__smulwt(a, b)) X(__cls(a)) X(__clsll(wide))
#else
#define HALVES(X) X(__smlabb(a, b, 0)) X(__smlabt(a, b, 0)) X(__smlatb(a, b, 0)) X(__smlatt(a, b, 0)) \
    X(__smlawb(a, b, 0)) X(__smlawt(a, b, 0)) X(__builtin_clrsb(a)) X(__builtin_clzll((wide ^ wide >> 63) << 1 | 1))
#endif

PAIRED_FUNCTION(void, all, (int32_t a, int32_t b, int32_t c, int64_t wide, int64_t *out)) {
#define STORE(value) *out++ = sizeof(value) == 8 ? (int64_t)(value) : (int32_t)(value);
    OPERATIONS(STORE) HALVES(STORE)
}

#ifdef PEER
#else
int main(void) {
#define NAME(value) #value,
    static const char *const names[] = {OPERATIONS(NAME) HALVES(NAME)};
    for (unsigned i = 0; i < COUNT(EDGES); i++)
        for (unsigned j = 0; j < COUNT(EDGES); j++) {
            int64_t ours[COUNT(names)], theirs[COUNT(names)];
            int32_t a = EDGES[i], b = EDGES[j] * (j % 2 ? 1 : 0x01020305), c = EDGES[(i + j) % COUNT(EDGES)];
            own_all(a, b, c, EDGES[j], ours);
            peer_all(a, b, c, EDGES[j], theirs);
            for (unsigned k = 0; k < COUNT(names); k++)
                if (ours[k] != theirs[k]) fail(i * 100 + j, names[k]);
        }
}
#endif
