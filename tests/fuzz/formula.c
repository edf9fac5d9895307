/* A formula: our guards, then muparser. */
#include "base/formula.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    const char *const variables[] = {"x", "A", "höhe", "rain [mm]", NULL};
    hb_constant constants[] = {{"length", 0.2}, {0}};
    hb_error err;
    g_autoptr(hb_formula) formula = NULL;
    if (!accepted(
            hb_formula_new(text, &(hb_quote){"key", text}, variables, constants, &formula, &err),
            &err))
        return 0;
    const double column[] = {-1, 0, 0.5};
    const double *const columns[] = {column, column, column, column};
    double first[3], second[3];
    hb_formula_evaluate(formula, NULL, 3, columns, first);
    hb_formula_evaluate(formula, NULL, 3, columns, second);
    g_assert_cmpmem(first, sizeof first, second, sizeof second);
    return 0;
}
