#include "map/code.h"

#include <dlfcn.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "map/map.h"

typedef struct {
    void *handle;
    int (*forward)(size_t n, const double *u, size_t m, double *y);
    int (*adjoint)(size_t n, const double *u, size_t m, const double *r, double *g);
} library;

static int library_forward(void *context, size_t n, const double *u, size_t m, double *y)
{
    return ((library *)context)->forward(n, u, m, y);
}

static int library_adjoint(void *context, size_t n, const double *u, size_t m, const double *r,
                           double *g)
{
    return ((library *)context)->adjoint(n, u, m, r, g);
}

hb_status hb_code_load(const char *path, hb_code *code, hb_error *err)
{
    const hb_place file = {path, 0};
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        const char *reason = dlerror();
        hb_reject(err, file, "this cannot be loaded: %s",
                  g_str_has_prefix(reason, path) ? reason + strlen(path) + strlen(": ") : reason);
        return hb_hint(err, "name a shared library, as made by "
                            "cc -O2 -shared -fPIC model.c -o model.so -lm");
    }
    library *l = g_new(library, 1);
    *l = (library){handle, dlsym(handle, "hibis_forward"), dlsym(handle, "hibis_adjoint")};
    const int *safe = dlsym(handle, "hibis_thread_safe");
    *code = (hb_code){library_forward, l->adjoint ? library_adjoint : NULL, l, safe && *safe, l};
    if (l->forward)
        return HB_OK;
    hb_reject(err, file, "this library has no function hibis_forward");
    return hb_hint(err, "define int hibis_forward(size_t n, const double *u, size_t m, double *y), "
                        "not static; in C++ as extern \"C\", and in Fortran with bind(c)");
}

void hb_code_clear(hb_code *code)
{
    if (code->library)
        dlclose(((library *)code->library)->handle);
    g_free(code->library);
    *code = (hb_code){0};
}

static atomic_size_t calls;
static atomic_int running;

size_t hb_code_calls(void)
{
    return calls;
}

int hb_code_running(void)
{
    return running;
}

int hb_code_call(const hb_code *code, size_t n, const double *u, size_t m, const double *r,
                 double *out)
{
    for (size_t k = 0; k < (r ? n : m); k++)
        out[k] = r ? 0 : NAN;
    calls++;
    running++;
    const int returned = r ? code->adjoint(code->context, n, u, m, r, out)
                           : code->forward(code->context, n, u, m, out);
    running--;
    return returned;
}

/* The code sees every listed datum, and only copies of the caller's arrays. */
typedef struct {
    const hb_map *map;
    const hb_sites *sites;
    size_t n;
    double *u, *y;
    size_t call; /* The number of its latest, to the forward function. */
} simulation;

/* The adjoint may count on what the forward function left behind, so it is called only if that
 * call was the latest: on this thread if the code is thread-safe, and else on any. */
static GRecMutex turn;
static size_t latest_anywhere;
static _Thread_local size_t latest_here;

static size_t *latest(const simulation *s)
{
    return s->map->code.thread_safe ? &latest_here : &latest_anywhere;
}

static hb_status judge(const simulation *s, const char *function, int returned, hb_error *err)
{
    const hb_place place = s->map->given.quote.place;
    if (returned == 0)
        return HB_OK;
    if (returned == 1)
        return hb_reject(err, place, "the model's %s function returns 1", function);
    hb_fail(err, place, "the model's %s function returned %d, given %zu unknowns and %zu data",
            function, returned, s->n, s->sites->listed);
    return hb_hint(err, "it should return 0, or 1 at a u where the model is not defined");
}

static hb_status call_forward(simulation *s, hb_error *err)
{
    static atomic_size_t begun;
    s->call = *latest(s) = ++begun;
    const int returned = hb_code_call(&s->map->code, s->n, s->u, s->sites->listed, NULL, s->y);
    return judge(s, "forward", returned, err);
}

static hb_status apply(void *self, const double *u, double *v, hb_error *err)
{
    simulation *s = self;
    g_autoptr(GRecMutexLocker) lock =
        s->map->code.thread_safe ? NULL : g_rec_mutex_locker_new(&turn);
    memcpy(s->u, u, s->n * sizeof *u);
    HB_TRY(call_forward(s, err));
    for (size_t i = 0; i < s->sites->count; i++) {
        const size_t row = hb_sites_row(s->sites, i);
        if (!isfinite(v[i] = s->y[row]))
            return hb_reject(err, s->map->given.quote.place,
                             "the model's forward function leaves y[%zu] %s", row,
                             isnan(v[i]) ? "NaN or unset" : "infinite");
    }
    return HB_OK;
}

static hb_status adjoint(void *self, const double *r, double *g, hb_error *err)
{
    simulation *s = self;
    const hb_code *code = &s->map->code;
    g_autoptr(GRecMutexLocker) lock = code->thread_safe ? NULL : g_rec_mutex_locker_new(&turn);
    if (*latest(s) != s->call)
        HB_TRY(call_forward(s, err));
    g_autofree double *all = g_new0(double, s->sites->listed);
    for (size_t i = 0; i < s->sites->count; i++)
        all[hb_sites_row(s->sites, i)] += r[i];
    HB_TRY(judge(s, "adjoint", hb_code_call(code, s->n, s->u, s->sites->listed, all, g), err));
    for (size_t j = 0; j < s->n; j++)
        if (!isfinite(g[j]))
            return hb_reject(err, s->map->given.quote.place,
                             "the model's adjoint function leaves g[%zu] %s", j,
                             isnan(g[j]) ? "NaN" : "infinite");
    return HB_OK;
}

static void close_simulation(void *self)
{
    simulation *s = self;
    g_free(s->u);
    g_free(s->y);
    g_free(s);
}

static hb_status open_code(const hb_map *map, const hb_context *context, const hb_sites *sites,
                           hb_simulator *F, G_GNUC_UNUSED hb_error *err)
{
    const size_t n = context->domain->size;
    simulation *s = g_new(simulation, 1);
    *s = (simulation){map, sites, n, g_new(double, n), g_new(double, sites->listed)};
    *F = (hb_simulator){s, apply, map->code.adjoint ? adjoint : NULL, close_simulation};
    return HB_OK;
}

static hb_map_cost cost(const hb_map *map, G_GNUC_UNUSED const hb_domain *domain)
{
    return (hb_map_cost){map->code.seconds};
}

const hb_map_type hb_map_code = {HB_BY_ROW, HB_NODAL, .open = open_code, .cost = cost};
