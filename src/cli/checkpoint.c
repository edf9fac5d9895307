#include "cli/checkpoint.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/machine.h"
#include "cli/inputs.h"
#include "cli/model_watch.h"
#include "cli/stopping.h"
#include "plot/labels.h"

#define ENDING ".checkpoint"

enum { DIGITS = 12, SHORT_BURN_IN = 50, SHORT_DRAWS = 200 };

/* Seconds: between saves at the least; of a run that is worth a note; and to measure its pace. */
static const double least_interval = 60, long_run = 120, trial = 3;

/* Whether a run with other settings or input was stopped on its way to the same place. */
static bool has_sibling(const hb_checkpoint_file *self)
{
    g_autofree char *home = g_path_get_dirname(self->stem), *name = g_path_get_basename(self->stem);
    g_autoptr(GDir) entries = g_dir_open(home, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));)
        if (g_str_has_prefix(entry, name) && g_str_has_suffix(entry, ENDING) &&
            strlen(entry) == strlen(name) + 1 + DIGITS + strlen(ENDING))
            return true;
    return false;
}

static hb_status load(hb_checkpoint_file *self, hb_error *err)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(self->path, FALSE, &fault);
    if (!file) {
        hb_reject(err, HB_NOWHERE, "%s", fault->message);
        return hb_hint(err, "check its permissions, or start again without --resume");
    }
    g_autoptr(GBytes) saved = g_mapped_file_get_bytes(file);
    HB_TRY(hb_checkpoint_load(self->progress.checkpoint, saved, self->digest,
                              (hb_place){self->path, 0}, err));
    hb_checkpoint_get(self->progress.checkpoint, "share done", &self->share, sizeof self->share);
    hb_watch_checkpoint(self->path);
    self->note = g_strdup_printf("going on from %.0f%%", floor(100 * self->share));
    return HB_OK;
}

static hb_status restore(hb_checkpoint_file *self, hb_error *err)
{
    const bool found = g_file_test(self->path, G_FILE_TEST_EXISTS), resume = self->options->resume;
    if (resume && !found && has_sibling(self)) {
        hb_reject(err, HB_NOWHERE,
                  "the settings, the input or hibis itself have changed since %s-*" ENDING
                  " was saved",
                  self->stem);
        return hb_hint(err, "undo the change, or start again without --resume");
    }
    if (resume && found)
        return load(self, err);
    if (resume || found)
        self->note = g_strdup_printf(
            "starting afresh%s", found ? ", though --resume would go on from a run that was stopped"
                                       : ", as no run was saved");
    return HB_OK;
}

/* Saving takes no more than a fiftieth of the time. */
static hb_status save(hb_checkpoint_file *self, hb_error *err)
{
    const double start = hb_seconds();
    g_autofree char *home = g_path_get_dirname(self->path);
    g_mkdir_with_parents(home, 0777);
    hb_checkpoint_put(self->progress.checkpoint, "share done", &self->share, sizeof self->share);
    g_autoptr(GBytes) state = hb_checkpoint_save(self->progress.checkpoint, self->digest);
    g_autoptr(GError) fault = NULL;
    const bool written = g_file_set_contents_full(self->path, g_bytes_get_data(state, NULL),
                                                  (gssize)g_bytes_get_size(state),
                                                  G_FILE_SET_CONTENTS_CONSISTENT, 0666, &fault);
    self->saved = hb_seconds();
    self->interval =
        fmax(written ? self->least_interval : 10 * self->interval, 50 * (self->saved - start));
    if (written)
        hb_watch_checkpoint(self->path);
    return written ? HB_OK
                   : hb_fail(err, HB_NOWHERE, "the work could not be saved: %s", fault->message);
}

/* The first iterations are not typical, so the pace is that of a second trial. */
static void forecast(hb_checkpoint_file *self, double share)
{
    const double now = hb_seconds();
    if (now < self->began + trial || self->mark == 0) {
        self->mark = now;
        self->share_at_mark = share;
    }
    if (self->forecast || now < self->mark + trial || share <= self->share_at_mark)
        return;
    self->forecast = true;
    const double whole = (now - self->mark) / (share - self->share_at_mark);
    if ((1 - share) * whole < long_run)
        return;
    g_autofree char *left = hb_label_duration((1 - share) * whole);
    g_autofree char *least =
        hb_label_duration(whole * (SHORT_BURN_IN + SHORT_DRAWS) / self->iterations);
    hb_bar_erase(&self->bar);
    hb_print_note(self->options->quiet, "sampling will take %s; Ctrl-C saves it for --resume",
                  left);
    if (self->iterations > 2 * (size_t)(SHORT_BURN_IN + SHORT_DRAWS))
        hb_print_note(self->options->quiet,
                      "--set sampler.burn_in=%d --set sampler.draws=%d would take %s, and warn if "
                      "that is too few",
                      SHORT_BURN_IN, SHORT_DRAWS, least);
}

static void save_if_older(hb_checkpoint_file *self, double since)
{
    hb_error unsaved;
    if (hb_seconds() > since + self->interval && save(self, &unsaved) != HB_OK) {
        hb_bar_erase(&self->bar);
        hb_print_warning("", unsaved.cause,
                         "let the run finish: if it is stopped, it will start afresh");
    }
}

static void print_note(hb_checkpoint_file *self)
{
    g_autofree char *note = g_steal_pointer(&self->note);
    if (note) {
        hb_bar_erase(&self->bar);
        hb_print_note(self->options->quiet, "%s", note);
    }
}

/* Until there is work to save, a signal ends the program at once. */
static bool watch(void *context, const char *stage, double share)
{
    hb_checkpoint_file *self = context;
    if (self->shown)
        self->shown->report(self->shown->context, stage, share);
    if (self->stop.status != HB_OK)
        return false;
    self->share = fmax(self->share, g_str_equal(stage, "sampling") ? share : 0);
    const bool worth_saving = self->path && !hb_checkpoint_is_empty(self->progress.checkpoint);
    if (hb_stopping_check(&self->stop) != HB_OK) {
        if (worth_saving && save(self, &self->stop) == HB_OK) {
            hb_fail(&self->stop, HB_NOWHERE, "interrupted at %.0f%%; the work is saved in %s",
                    floor(100 * self->share), self->path);
            hb_hint(&self->stop, "the same command with --resume goes on from there");
        }
        return false;
    }
    if (worth_saving) {
        hb_stopping_defer();
        print_note(self);
        if (g_str_equal(stage, "sampling"))
            forecast(self, share);
        save_if_older(self, self->saved);
    }
    return true;
}

/* Naming the file means reading the input again, which a quick run is spared. */
static hb_status name_file(hb_checkpoint_file *self, const hb_job *job, hb_error *err)
{
    const hb_options *options = self->options;
    g_auto(hb_inputs) input = {0};
    hb_error from_a_pipe;
    const char *code = job->setup.model->map.code.digest;
    if ((job->sampler->learn && job->seconds < trial && !options->resume && !code) ||
        hb_inputs_read(job->setup.config, "run", code, &input, &from_a_pipe) != HB_OK) {
        if (options->resume)
            hb_print_note(options->quiet,
                          "a run that reads a pipe is never saved, so it starts afresh");
        return HB_OK;
    }
    self->stem = options->out ? g_canonicalize_filename(options->out, NULL)
                              : g_build_filename("results", input.name, NULL);
    self->digest = g_steal_pointer(&input.digest);
    self->path = g_strdup_printf("%s-%.*s" ENDING, self->stem, DIGITS, self->digest);
    self->progress.checkpoint = hb_checkpoint_new();
    return restore(self, err);
}

/* A long run is saved at its end too, in case the result cannot be written. */
hb_status hb_checkpoint_file_run(hb_checkpoint_file *self, hb_job *job, const hb_options *options,
                                 hb_error *err)
{
    *self = (hb_checkpoint_file){
        {watch, self, NULL}, options, .iterations = job->sampling.burn_in + job->sampling.draws};
    const bool fragile =
        job->setup.model->map.code.forward; /* So it is saved at once, and often. */
    self->interval = fragile ? 0 : least_interval;
    self->least_interval = fragile ? 0.2 : least_interval;
    HB_TRY(name_file(self, job, err));
    self->shown = hb_bar_start(&self->bar, options->quiet);
    self->began = self->saved = hb_seconds();
    const hb_status status = hb_job_run(job, &self->progress, err);
    hb_bar_erase(&self->bar);
    print_note(self);
    if (self->stop.status != HB_OK) {
        *err = self->stop;
        return err->status;
    }
    if (status != HB_OK && fragile && self->path && g_file_test(self->path, G_FILE_TEST_EXISTS)) {
        g_autofree char *cause = g_strdup(err->cause);
        g_snprintf(err->cause, sizeof err->cause, "%s; the work so far is saved in %s for --resume",
                   cause, self->path);
    }
    if (status == HB_OK && self->path && !hb_checkpoint_is_empty(self->progress.checkpoint))
        save_if_older(self, self->began);
    g_clear_pointer(&self->progress.checkpoint, hb_checkpoint_free);
    return status;
}

void hb_checkpoint_file_discard(const hb_checkpoint_file *self)
{
    if (self->path)
        remove(self->path);
}

void hb_checkpoint_file_clear(hb_checkpoint_file *self)
{
    hb_checkpoint_free(self->progress.checkpoint);
    g_free(self->stem);
    g_free(self->digest);
    g_free(self->path);
}
