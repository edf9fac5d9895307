#include "support/program.h"

#include <pty.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *kept(char *text)
{
    const char *lasting = g_intern_string(text);
    g_free(text);
    return lasting;
}

bool scratch_has(const char *name)
{
    return access(scratch_path(name), F_OK) == 0;
}

static GBytes *scratch_bytes(const char *name)
{
    char *bytes;
    size_t size;
    ck_assert_msg(g_file_get_contents(scratch_path(name), &bytes, &size, NULL), "no %s", name);
    return g_bytes_new_take(bytes, size);
}

const char *scratch_text(const char *name)
{
    g_autoptr(GBytes) bytes = scratch_bytes(name);
    return g_bytes_get_size(bytes) ? g_intern_string(g_bytes_get_data(bytes, NULL)) : "";
}

/* Lets mpirun start any number of ranks, as any user, within this machine. */
#define LOCAL_MPI                                                                        \
    "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 " \
    "OMPI_MCA_btl=self,vader OMPI_MCA_plm=isolated OMPI_MCA_rmaps_base_oversubscribe=1 " \
    "OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_odls_base_sigkill_timeout=0; "

void start_hibis(program_run *run, const char *arguments)
{
    ck_assert_msg(g_getenv("HIBIS"), "HIBIS must name the program");
    g_autofree char *command =
        g_strdup_printf(LOCAL_MPI "exec >.stdout </dev/null; %s \"$HIBIS\" %s",
                        run->before ? run->before : "exec", arguments);
    const char *folder = scratch_path("");
    int ends[2];
    ck_assert_int_eq(run->on_terminal ? openpty(&ends[0], &ends[1], NULL, NULL, NULL) : pipe(ends),
                     0);
    run->process = fork();
    if (run->process == 0) {
        setsid();
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGINT, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        close(ends[0]);
        close(ends[1]);
        if (chdir(folder) == 0)
            execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    close(ends[1]);
    run->errors = ends[0];
    run->err = "";
}

static bool read_errors(program_run *run)
{
    char more[4096];
    const ssize_t size = read(run->errors, more, sizeof more);
    if (size > 0)
        run->err = kept(g_strdup_printf("%s%.*s", run->err, (int)size, more));
    return size > 0;
}

void await_error_text(program_run *run, const char *part)
{
    while (!strstr(run->err, part))
        ck_assert_msg(read_errors(run), "\"%.2000s\" ended without \"%s\"", run->err, part);
}

void finish_hibis(program_run *run)
{
    while (read_errors(run))
        continue;
    close(run->errors);
    int status;
    ck_assert_int_eq(waitpid(run->process, &status, 0), run->process);
    run->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    run->out = scratch_text(".stdout");
}

program_run run_hibis_after(const char *before, int status, const char *arguments)
{
    program_run run = {.before = before};
    start_hibis(&run, arguments);
    finish_hibis(&run);
    ck_assert_msg(run.status == status, "hibis %s gave %d, not %d: %.2000s", arguments, run.status,
                  status, run.err);
    return run;
}

program_run run_hibis(int status, const char *arguments)
{
    return run_hibis_after(NULL, status, arguments);
}

/* HDF5 2 dates the file's first group, in a header that ends with a checksum. */
static GBytes *without_date(const char *name)
{
    enum { HEADER = 48, HEADER_END = 195 };
    static const char dated[] = "OHDR\x02\x20";
    size_t size;
    char *bytes = g_bytes_unref_to_data(scratch_bytes(name), &size);
    if (size > HEADER_END && memcmp(bytes + HEADER, dated, strlen(dated)) == 0)
        memset(bytes + HEADER, 0, HEADER_END - HEADER);
    return g_bytes_new_take(bytes, size);
}

/* In sweep.csv the three timings come before method, backend and status. */
static GBytes *without_timings(const char *name)
{
    if (g_str_has_suffix(name, ".nc"))
        return without_date(name);
    const char *timings = g_str_has_suffix(name, "summary.json")   ? "\"seconds\": \\{[^}]*\\}"
                          : g_str_has_suffix(name, "design.json")  ? "\"seconds\": [^,]*"
                          : g_str_has_suffix(name, ".hibis-files") ? ":\\w+(?= \\w+\\.nc\n)"
                          : g_str_has_suffix(name, "sweep.csv") ? "(,[^,\n]*){3}(?=(,[^,\n]*){3}\n)"
                                                                : NULL;
    if (!timings)
        return scratch_bytes(name);
    g_autoptr(GRegex) pattern = g_regex_new(timings, 0, 0, NULL);
    char *rest = g_regex_replace_literal(pattern, scratch_text(name), -1, 0, "", 0, NULL);
    return g_bytes_new_take(rest, strlen(rest));
}

static void assert_held_in(const char *first, const char *second)
{
    g_autoptr(GDir) entries = g_dir_open(scratch_path(first), 0, NULL);
    if (!entries) {
        g_autoptr(GBytes) a = without_timings(first), b = without_timings(second);
        ck_assert_msg(g_bytes_equal(a, b), "%s and %s differ", first, second);
        return;
    }
    ck_assert_msg(scratch_has(second), "no %s", second);
    for (const char *name; (name = g_dir_read_name(entries));)
        assert_held_in(kept(g_build_filename(first, name, NULL)),
                       kept(g_build_filename(second, name, NULL)));
}

void assert_same_results(const char *first, const char *second)
{
    assert_held_in(first, second);
    assert_held_in(second, first);
}
