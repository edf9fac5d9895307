/* A config, with a --set after a form feed: its checks, its sweep, its kernel and config.cfg. */
#include <string.h>

#include "base/libraries.h"
#include "config/sweep.h"
#include "fuzz.h"
#include "setup/kernel.h"

static void evaluate_kernel(hb_config *config, size_t dimension, bool on_sphere)
{
    static const double x[] = {1, 0, 0.6}, y[] = {0, 1, 0}, z[] = {0, 0, 0.8};
    const hb_points points = {3, dimension, (const double *const[]){x, y, z}, 0};
    hb_error err;
    bool omits;
    if (!accepted(hb_kernel_omits_length(config, "prior.kernel", &omits, &err), &err))
        return;
    if (omits && !hb_config_has(config, "parameters.length"))
        hb_config_resolve(config, "parameters.length", "0.2");
    g_autoptr(hb_kernel) kernel = NULL;
    double gram[9];
    if (accepted(hb_kernel_new(config, "prior.kernel", dimension, on_sphere, &kernel, &err),
                 &err) &&
        accepted(hb_kernel_admits(kernel, &points, &err), &err))
        hb_kernel_gram(kernel, &points, gram);
}

static void check_round_trip(const hb_config *config)
{
    hb_error err;
    g_autofree char *text = hb_config_format(config);
    g_autoptr(hb_config) again = NULL;
    if (hb_config_load(put("config.cfg", text, strlen(text)), NULL, &again, &err) != HB_OK)
        g_assert_cmpstr(err.cause, ==, "");
    g_autofree char *text_again = hb_config_format(again);
    g_assert_cmpstr(text_again, ==, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hb_libraries_enter(1);
    const uint8_t *feed = memchr(data, '\f', size);
    const size_t length = feed ? (size_t)(feed - data) : size;
    g_autofree char *set = feed ? g_strndup((const char *)feed + 1, size - length - 1) : NULL;
    hb_error err;
    g_autoptr(hb_config) config = NULL;
    const char *sets[] = {set, NULL};
    if (!accepted(hb_config_load(put("input.cfg", data, length), sets, &config, &err), &err))
        return 0;
    check_round_trip(config);
    g_autoptr(hb_sweep) sweep = NULL;
    g_autoptr(GPtrArray) files = hb_config_files(config);
    if (hb_config_has(config, "sweep"))
        accepted(hb_sweep_expand(config, &sweep, &err), &err);
    else if (files->len == 0) /* A path could lead anywhere. */
        for (size_t i = 0; i < 4; i++)
            evaluate_kernel(config, MIN(i + 1, 3), i == 3);
    return 0;
}
