#include "io/sealed.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/libraries.h"

#define DENY(call)                                   \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES)

hb_status hb_seal(hb_error *err)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
#ifdef SYS_open
        DENY(SYS_open),
        DENY(SYS_creat),
#endif
        DENY(SYS_openat),
        DENY(SYS_openat2),
        DENY(SYS_socket),
        DENY(SYS_connect),
        DENY(SYS_execve),
        DENY(SYS_execveat),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    tzset(); /* The process reads its zone only once. */
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){G_N_ELEMENTS(rules), rules}) == 0)
        return HB_OK;
    hb_fail(err, HB_NOWHERE, "this system lacks seccomp, which confines GDAL and netCDF: %s",
            g_strerror(errno));
    return hb_hint(err, "give the data as CSV, PNG or .npy");
}

typedef struct {
    hb_sealed_work *work;
    void *context;
    hb_error *err;
} errand;

static void *run(void *given)
{
    const errand *e = given;
    g_auto(hb_locale) host = hb_use_c_locale();
    return GINT_TO_POINTER(e->work(e->context, e->err));
}

hb_status hb_on_own_thread(hb_sealed_work *work, void *context, hb_error *err)
{
    return GPOINTER_TO_INT(
        g_thread_join(g_thread_new("reader", run, &(errand){work, context, err})));
}
