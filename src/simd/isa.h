/* Choosing among the builds of the kernels at run time.
 *
 * A header here declares a struct of function pointers and names it in TK_DECLARE_KERNELS. Its
 * file in kernels/ is compiled once for each instruction set and defines TK_KERNELS(that name). */
#ifndef TK_SIMD_ISA_H
#define TK_SIMD_ISA_H

#include <stddef.h>

/* From narrow to wide: a processor that has one has all before it. */
typedef enum tk_isa { TK_ISA_PORTABLE, TK_ISA_AVX2, TK_ISA_AVX512 } tk_isa;

/* Doubles in the widest vector. Kernels that say so need arrays padded to a multiple of this. */
enum { TK_MAX_LANES = 8 };

static inline size_t tk_padded(size_t count)
{
    return (count + TK_MAX_LANES - 1) / TK_MAX_LANES * TK_MAX_LANES;
}

/* The widest that the processor has and TOKUI_SIMD allows. Ask once, outside any loop. */
tk_isa tk_isa_best(void);

#ifdef __x86_64__
#define TK_DECLARE_KERNELS(type)                                                                   \
    extern const type type##_portable, type##_avx2, type##_avx512;                                 \
    static inline const type *type##_for(tk_isa isa)                                               \
    {                                                                                              \
        return isa == TK_ISA_AVX512 ? &type##_avx512                                               \
               : isa == TK_ISA_AVX2 ? &type##_avx2                                                 \
                                    : &type##_portable;                                            \
    }
#else
#define TK_DECLARE_KERNELS(type)                                                                   \
    extern const type type##_portable;                                                             \
    static inline const type *type##_for(tk_isa isa)                                               \
    {                                                                                              \
        (void)isa;                                                                                 \
        return &type##_portable;                                                                   \
    }
#endif

#define TK_JOIN_EXPANDED(type, isa) type##_##isa
#define TK_JOIN(type, isa) TK_JOIN_EXPANDED(type, isa)
#define TK_KERNELS(type) const type TK_JOIN(type, TK_ISA)

#endif
