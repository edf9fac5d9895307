/* What is particular to each kind of result when it is shown. */
#pragma once

#include "page/page.h"
#include "page/tables.h"

typedef struct {
    void (*headline)(GString *text, const hb_result *result); /* On a terminal. */
    void (*opening)(GString *page, const hb_result *result);  /* The answer, and a verdict. */
    void (*figures)(const hb_result *result, hb_figures *figures);
    void (*numbers)(GString *text, hb_medium medium, const hb_result *result);
    bool numbers_first; /* On the page, before the figures. */
} hb_sections;

extern const hb_sections hb_run_sections, hb_design_sections, hb_kernel_sections;

/* Each appends to a list the figures that the result has data for. */
void hb_figures_parameters(const hb_result *result, hb_figures *figures);
void hb_figures_groups(const hb_result *result, hb_figures *figures);
void hb_figures_design(const hb_result *result, hb_figures *figures);
void hb_figures_kernel(const hb_result *result, hb_figures *figures);

void hb_show_groups(GString *text, hb_medium medium, const hb_result *result);
bool hb_kernel_sd_varies(const hb_result *result);
