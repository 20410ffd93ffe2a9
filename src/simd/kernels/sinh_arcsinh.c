#include "simd/sinh_arcsinh.h"

#include "simd/kernels/functions.h"

static void apply(const tk_sinh_arcsinh *arrays, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        const vec r = vec_load(arrays->r + i), delta = vec_load(arrays->delta + i);
        const vec root = vec_sqrt(1 + r * r), inverse_root = 1 / root;
        const vec size = vec_log_any(vec_abs(r) + root), asinh_r = vec_select(r < 0, -size, size);
        const vec up = vec_exp_any(delta * asinh_r - vec_load(arrays->epsilon + i)), down = 1 / up;
        const vec z = (up - down) / 2, cosh_y = (up + down) / 2, df_dy = z / cosh_y - z * cosh_y;
        vec_store(arrays->z + i, z);
        vec_store(arrays->log_jacobian + i, vec_log_any(delta * cosh_y * inverse_root));
        vec_store(arrays->asinh_r + i, asinh_r);
        vec_store(arrays->df_dr + i, (delta * df_dy - r * inverse_root) * inverse_root);
        vec_store(arrays->df_dy + i, df_dy);
    }
}

TK_KERNELS(tk_sinh_arcsinh_kernels) = {.apply = apply};
