/* Models as far as their maps and priors, from the text of a config. */
#pragma once

#include "model/forward.h"
#include "setup/build.h"
#include "setup/domain.h"
#include "setup/parts.h"
#include "setup/simulators.h"
#include "support/test.h"

static inline void clear_built(hb_setup *setup)
{
    hb_config *config = setup->config;
    hb_result *result = setup->result;
    hb_setup_clear(setup);
    hb_result_free(result);
    hb_config_free(config);
}

/* `supplied` may be NULL. The caller calls clear_built, even after a failure. */
static inline hb_status build_map(const char *text, const hb_code *supplied, hb_setup *setup,
                                  hb_error *err)
{
    g_autoptr(hb_config) draft = NULL;
    hb_config *config;
    ck_assert_msg(hb_config_draft(scratch_path("case.cfg"), text, &draft, err) == HB_OK, "%s",
                  err->cause);
    g_autoptr(hb_input) input = hb_input_new("model", ".txt");
    input->code = supplied ? *supplied : (hb_code){0};
    if (supplied)
        ck_assert_msg(hb_config_supply(draft, "forward.library", input, err) == HB_OK, "%s",
                      err->cause);
    ck_assert_msg(hb_config_finish(draft, &config, err) == HB_OK, "%s", err->cause);
    *setup = hb_setup_new(config, hb_result_new(HB_OF_RUN), NULL, 1);
    hb_status (*const steps[])(hb_setup *, hb_error *) = {hb_setup_begin,  hb_setup_matrices,
                                                          hb_setup_domain, hb_setup_map,
                                                          hb_setup_prior,  hb_try_code};
    for (size_t k = 0; k < G_N_ELEMENTS(steps); k++)
        HB_TRY(steps[k](setup, err));
    return HB_OK;
}
