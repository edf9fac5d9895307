/* hibis: hierarchical Bayesian inverse problems. docs/library.md is the manual.
 *
 * The library never prints or exits, and leaves signals and the allocator alone. Any thread may
 * call it, but a job or a result is used by one thread at a time. It copies whatever it is given.
 * No pointer may be NULL unless its comment says so. */
#ifndef HIBIS_H
#define HIBIS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hibis_job hibis_job;       /* Settings and inputs; it can be run many times. */
typedef struct hibis_result hibis_result; /* What was found; it may outlive its job. */

typedef enum { HIBIS_OK, HIBIS_FAILED, HIBIS_BAD_INPUT, HIBIS_CANCELLED } hibis_status;
/* What `hibis run`, `hibis design` and `hibis kernel` do. */
typedef enum { HIBIS_RUN, HIBIS_DESIGN, HIBIS_KERNEL } hibis_task;

/* A call that fails describes the fault in this, unless it is given NULL. */
typedef struct {
    char where[1024]; /* "FILE:LINE", "FILE" or empty. */
    char cause[1024];
    char hint[1024]; /* What to try; may be empty. */
} hibis_error;

/* It has numbers or texts, and NULL for the other. NaN, or a NULL text, is a missing value. */
typedef struct {
    const char *name;
    const double *numbers;
    const char *const *texts;
} hibis_column;

/* `done` runs from 0 to 1 within a stage. Returns nonzero to cancel. It is called from any of the
 * job's threads, one at a time, and must not call the library. */
typedef int hibis_progress(void *context, const char *stage, double done);

/* A forward model of n unknowns and m data, as docs/simulators.md describes: y = F(u), and
 * g = F'(u)^T r. Each returns 0; or 1 if the model is not defined at u; anything else ends the run.
 * The arrays last only for the call. */
typedef int hibis_forward_function(void *context, size_t n, const double *u, size_t m, double *y);
typedef int hibis_adjoint_function(void *context, size_t n, const double *u, size_t m,
                                   const double *r, double *g);

const char *hibis_version(void);

/* Jobs. After a failure *job is NULL. Paths in a text start from the working directory. */

hibis_status hibis_job_from_file(const char *path, hibis_job **job, hibis_error *error);
hibis_status hibis_job_from_text(const char *text, hibis_job **job, hibis_error *error);
void hibis_job_free(hibis_job *job); /* Accepts NULL. */

/* As --set KEY=VALUE does; "[]" removes a setting. The value is judged when the job is checked or
 * run. */
hibis_status hibis_job_set(hibis_job *job, const char *key, const char *value, hibis_error *error);

/* Nonzero if the setting can name a file. */
int hibis_takes_file(const char *key);
/* These supply what a setting would read from a file. Entry (i, j) is values[i * columns + j]. */
hibis_status hibis_job_supply_array(hibis_job *job, const char *key, size_t rows, size_t columns,
                                    const double *values, hibis_error *error);
/* Entry (row[k], column[k]), counted from 0, is values[k]; repeated positions add up. */
hibis_status hibis_job_supply_sparse(hibis_job *job, const char *key, size_t rows, size_t columns,
                                     size_t count, const size_t *row, const size_t *column,
                                     const double *values, hibis_error *error);
hibis_status hibis_job_supply_table(hibis_job *job, const char *key, size_t rows, size_t count,
                                    const hibis_column *columns, hibis_error *error);

/* In place of forward.library. `adjoint` and `context` may be NULL. Unless `thread_safe` is
 * nonzero, only the thread that checks or runs the job calls them. */
hibis_status hibis_job_supply_function(hibis_job *job, hibis_forward_function *forward,
                                       hibis_adjoint_function *adjoint, void *context,
                                       int thread_safe, hibis_error *error);
/* As --allow-code does, if `allowed` is nonzero. A supplied function needs no such leave. */
void hibis_job_allow_code(hibis_job *job, int allowed);

/* 0, the default, uses every core. Results do not depend on it. */
void hibis_job_set_threads(hibis_job *job, int threads);
/* `progress` and `context` may be NULL. */
void hibis_job_set_progress(hibis_job *job, hibis_progress *progress, void *context);

/* Neither writes a file, and after a failure *result is NULL. A check reads all input but skips
 * the slow steps; its result describes the problem and its cost, and cannot be saved. */
hibis_status hibis_check(const hibis_job *job, hibis_task task, hibis_result **result,
                         hibis_error *error);
hibis_status hibis_run(const hibis_job *job, hibis_task task, hibis_result **result,
                       hibis_error *error);

/* Results. What these return belongs to the result, and lasts until it is freed; but saving it
 * renews the summary and the warnings. An index counts from 0, and past the last gives NULL. */

const char *hibis_result_summary(const hibis_result *result); /* JSON, as in summary.json. */
const char *hibis_result_text(const hibis_result *result);    /* As printed; empty after a check. */
const char *hibis_result_note(const hibis_result *result, size_t index);
/* Sets *hint, unless that pointer is NULL, to what to try, which may be empty. */
const char *hibis_result_warning(const hibis_result *result, size_t index, const char **hint);

/* A table's name is that of its file without ".csv", such as "field". Its columns are
 * named as in that file. */
const char *hibis_result_table(const hibis_result *result, size_t index);
size_t hibis_result_rows(const hibis_result *result, const char *table); /* 0 if there is none. */
/* All its members are NULL if there is no such table or column. */
hibis_column hibis_result_column(const hibis_result *result, const char *table, size_t index);
/* NULL if the table has no such column of numbers. */
const double *hibis_result_numbers(const hibis_result *result, const char *table, const char *name);

/* Writes the folder that the command would, whole or not at all, with a copy of what was supplied.
 * It must be absent, empty or, if `replace` is nonzero, an earlier result. */
hibis_status hibis_result_save(hibis_result *result, const char *folder, int replace,
                               hibis_error *error);
/* After a failure *result is NULL. */
hibis_status hibis_result_load(const char *folder, hibis_result **result, hibis_error *error);
void hibis_result_free(hibis_result *result); /* Accepts NULL. */

#ifdef __cplusplus
}
#endif

#endif
