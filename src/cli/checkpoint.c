#include "cli/checkpoint.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/machine.h"
#include "cli/inputs.h"
#include "cli/stopping.h"
#include "plot/labels.h"

#define ENDING ".checkpoint"

enum { DIGITS = 12, SHORT_BURN_IN = 50, SHORT_DRAWS = 200 };

/* Seconds: between saves at the least; of a run that is worth a note; and to measure its pace. */
static const double least_interval = 60, long_run = 120, trial = 3;

/* Whether a run with other settings or input was stopped on its way to the same place. */
static bool has_sibling(const hb_checkpoint *self)
{
    g_autofree char *home = g_path_get_dirname(self->stem), *name = g_path_get_basename(self->stem);
    g_autoptr(GDir) entries = g_dir_open(home, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));)
        if (g_str_has_prefix(entry, name) && g_str_has_suffix(entry, ENDING) &&
            strlen(entry) == strlen(name) + 1 + DIGITS + strlen(ENDING))
            return true;
    return false;
}

static hb_status load(const hb_checkpoint *self, hb_chains *chains, hb_error *err)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(self->path, FALSE, &fault);
    if (!file) {
        hb_reject(err, HB_NOWHERE, "%s", fault->message);
        return hb_hint(err, "check its permissions, or start again without --resume");
    }
    g_autoptr(GBytes) saved = g_mapped_file_get_bytes(file);
    HB_TRY(hb_chains_restore(chains, saved, (hb_place){self->path, 0}, err));
    hb_print_note(self->options->quiet, "going on from %.0f%%",
                  floor(100 * hb_chains_share_done(chains)));
    return HB_OK;
}

static hb_status restore(void *context, hb_chains *chains, hb_error *err)
{
    hb_checkpoint *self = context;
    const bool found = g_file_test(self->path, G_FILE_TEST_EXISTS), resume = self->options->resume;
    if (resume && !found && has_sibling(self)) {
        hb_reject(err, HB_NOWHERE,
                  "the settings, the input or hibis itself have changed since %s-*" ENDING
                  " was saved",
                  self->stem);
        return hb_hint(err, "undo the change, or start again without --resume");
    }
    hb_stopping_defer();
    if (resume && found)
        HB_TRY(load(self, chains, err));
    else if (resume || found)
        hb_print_note(self->options->quiet, "starting afresh%s",
                      found ? ", though --resume would go on from a run that was stopped"
                            : ", as no run was saved");
    self->began = self->saved = hb_seconds();
    return HB_OK;
}

/* Saving takes no more than a fiftieth of the time. */
static hb_status save(hb_checkpoint *self, const hb_chains *chains, hb_error *err)
{
    const double start = hb_seconds();
    g_autofree char *home = g_path_get_dirname(self->path);
    g_mkdir_with_parents(home, 0777);
    g_autoptr(GBytes) state = hb_chains_save(chains);
    g_autoptr(GError) fault = NULL;
    const bool written = g_file_set_contents_full(self->path, g_bytes_get_data(state, NULL),
                                                  (gssize)g_bytes_get_size(state),
                                                  G_FILE_SET_CONTENTS_CONSISTENT, 0666, &fault);
    self->saved = hb_seconds();
    self->interval =
        fmax(written ? least_interval : 10 * self->interval, 50 * (self->saved - start));
    return written ? HB_OK
                   : hb_fail(err, HB_NOWHERE, "the chains could not be saved: %s", fault->message);
}

/* The first iterations are not typical, so the pace is that of a second trial. */
static void forecast(hb_checkpoint *self, double share)
{
    const double now = hb_seconds();
    if (now < self->began + trial || self->mark == 0) {
        self->mark = now;
        self->share_at_mark = share;
    }
    if (self->forecast || now < self->mark + trial)
        return;
    self->forecast = true;
    const double whole = (now - self->mark) / (share - self->share_at_mark);
    if ((1 - share) * whole < long_run)
        return;
    g_autofree char *left = hb_label_duration((1 - share) * whole);
    g_autofree char *least =
        hb_label_duration(whole * (SHORT_BURN_IN + SHORT_DRAWS) / self->iterations);
    hb_bar_erase(self->bar);
    hb_print_note(self->options->quiet, "sampling will take %s; Ctrl-C saves it for --resume",
                  left);
    if (self->iterations > 2 * (size_t)(SHORT_BURN_IN + SHORT_DRAWS))
        hb_print_note(self->options->quiet,
                      "--set sampler.burn_in=%d --set sampler.draws=%d would take %s, and warn if "
                      "that is too few",
                      SHORT_BURN_IN, SHORT_DRAWS, least);
}

/* A long run is saved at its end too, in case the result cannot be written. */
static hb_status pause_at(void *context, const hb_chains *chains, hb_error *err)
{
    hb_checkpoint *self = context;
    const double share = hb_chains_share_done(chains);
    if (hb_stopping_check(err) != HB_OK) {
        HB_TRY(save(self, chains, err));
        hb_fail(err, HB_NOWHERE, "interrupted at %.0f%%; the chains are saved in %s",
                floor(100 * share), self->path);
        return hb_hint(err, "the same command with --resume goes on from there");
    }
    forecast(self, share);
    hb_error unsaved;
    if (hb_seconds() > (hb_chains_done(chains) ? self->began : self->saved) + self->interval &&
        save(self, chains, &unsaved) != HB_OK) {
        hb_bar_erase(self->bar);
        hb_print_warning("", unsaved.cause, "nothing, unless you may have to stop the run");
    }
    return HB_OK;
}

void hb_checkpoint_attach(hb_checkpoint *self, hb_job *job, const hb_options *options, hb_bar *bar)
{
    g_auto(hb_inputs) input = {0};
    hb_error from_a_pipe;
    if (!job->walk || hb_inputs_read(job->setup.config, "run", &input, &from_a_pipe) != HB_OK) {
        if (options->resume)
            hb_print_note(options->quiet, "a run of this kind is never saved, so it starts afresh");
        return;
    }

    *self = (hb_checkpoint){{restore, pause_at, self},
                            options,
                            bar,
                            options->out ? g_canonicalize_filename(options->out, NULL)
                                         : g_build_filename("results", input.name, NULL),
                            .iterations = job->sampling.burn_in + job->sampling.draws,
                            .interval = least_interval};
    self->path = g_strdup_printf("%s-%.*s" ENDING, self->stem, DIGITS, input.digest);
    job->keeper = &self->keeper;
}

void hb_checkpoint_discard(const hb_checkpoint *checkpoint)
{
    if (checkpoint->path)
        remove(checkpoint->path);
}

void hb_checkpoint_clear(hb_checkpoint *checkpoint)
{
    g_free(checkpoint->stem);
    g_free(checkpoint->path);
}
