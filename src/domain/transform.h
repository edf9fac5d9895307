/* The FFTW plans behind a grid's transforms, made when first used. Private to src/domain. */
#pragma once

struct hb_plans *hb_plans_new(void);
void hb_plans_free(struct hb_plans *plans);
