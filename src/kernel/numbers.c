/* A kernel's numbers, at some values of the parameters. */
#include <math.h>

#include "base/hyperprior.h"
#include "kernel/zoo.h"

const char *hb_kernel_range_fault(hb_kernel_range range, double number)
{
    static const char *const wanted[] = {[HB_KEY_POSITIVE] = "a number above 0",
                                         [HB_KEY_NOT_NEGATIVE] = "a number that is not negative",
                                         [HB_KEY_ANY] = "a finite number"};
    const bool fits = isfinite(number) && (number > 0 || range == HB_KEY_ANY ||
                                           (number == 0 && range == HB_KEY_NOT_NEGATIVE));
    return fits ? NULL : wanted[range];
}

static hb_status evaluate(hb_kernel_numbers *numbers, const double *theta, hb_error *err)
{
    for (size_t i = 0; i < numbers->count; i++) {
        const hb_formula *formula = numbers->formulas->pdata[i];
        if (!formula)
            continue;
        hb_formula_evaluate(formula, theta, 1, NULL, &numbers->at[i]);
        const char *wanted = hb_kernel_range_fault(numbers->range, numbers->at[i]);
        if (wanted)
            return hb_reject_quoted(err, hb_formula_quote(formula),
                                    "that comes to %g, and it must be %s", numbers->at[i], wanted);
    }
    return HB_OK;
}

hb_status hb_kernel_settle(hb_kernel *k, const double *theta, hb_error *err)
{
    k->traits.varies |= hb_formula_learned(k->formula) != NULL;
    for (hb_kernel_numbers *n = k->numbers; n < k->numbers + HB_KERNEL_NUMBERS; n++) {
        HB_TRY(evaluate(n, theta, err));
        for (size_t i = 0; i < n->count; i++)
            k->traits.varies |= hb_formula_learned(n->formulas->pdata[i]) != NULL;
    }
    k->theta = k->formula && theta ? g_memdup2(theta, HB_MAX_THETA * sizeof *theta) : NULL;
    k->weight = hb_kernel_number(k, HB_KERNEL_WEIGHT);
    k->length = k->numbers[HB_KERNEL_LENGTH];
    const double angle = k->length.count ? hb_kernel_number(k, HB_KERNEL_ANGLE) * G_PI / 180 : 0;
    k->cosine = cos(angle);
    k->sine = sin(angle);
    return k->type && k->type->prepare ? k->type->prepare(k, err) : HB_OK;
}

hb_status hb_kernel_at(const hb_kernel *kernel, const double *theta, hb_kernel **moved,
                       hb_error *err)
{
    g_autoptr(hb_kernel) k = g_memdup2(kernel, sizeof *kernel);
    for (hb_kernel_numbers *n = k->numbers; n < k->numbers + HB_KERNEL_NUMBERS; n++) {
        n->at = g_memdup2(n->at, n->count * sizeof *n->at);
        n->formulas = n->formulas ? g_ptr_array_ref(n->formulas) : NULL;
    }
    hb_formula_keep(k->formula);
    k->matern = k->matern ? g_atomic_rc_box_acquire(k->matern) : NULL;
    k->theta = NULL;
    k->parts = k->parts ? g_ptr_array_new_with_free_func((GDestroyNotify)hb_kernel_free) : NULL;
    for (size_t i = 0; k->parts && i < kernel->parts->len; i++) {
        hb_kernel *part = NULL;
        HB_TRY(hb_kernel_at(kernel->parts->pdata[i], theta, &part, err));
        g_ptr_array_add(k->parts, part);
    }
    HB_TRY(hb_kernel_settle(k, theta, err));
    *moved = g_steal_pointer(&k);
    return HB_OK;
}
