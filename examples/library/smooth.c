/* Smooths a few measurements, prints the curve, and saves the result if a folder is named:
 *     cc smooth.c $(pkg-config --cflags --libs hibis) -o smooth && ./smooth out */
#include <hibis.h>
#include <stdio.h>

enum { DAYS = 10 };

static void print_curve(const hibis_result *result)
{
    const double *day = hibis_result_numbers(result, "field", "day");
    const double *mean = hibis_result_numbers(result, "field", "mean");
    const double *sd = hibis_result_numbers(result, "field", "sd");
    for (size_t i = 0; i < hibis_result_rows(result, "field"); i++)
        printf("day %5.2f: %.2f +- %.2f\n", day[i], mean[i], sd[i]);
    for (size_t i = 0; hibis_result_warning(result, i, NULL); i++)
        fprintf(stderr, "warning: %s\n", hibis_result_warning(result, i, NULL));
}

int main(int argc, char **argv)
{
    const double day[DAYS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    const double level[DAYS] = {1.1, 1.4, 2.2, 2.3, 3.0, 2.6, 2.5, 1.7, 1.5, 0.8};
    const hibis_column table[] = {{"day", day, NULL}, {"level", level, NULL}};
    const char *config = "data = { coordinates = \"day\"; value = \"level\"; };";

    hibis_job *job = NULL;
    hibis_result *result = NULL;
    hibis_error error;
    const int failed = hibis_job_from_text(config, &job, &error) ||
                       hibis_job_set(job, "domain.points", "24", &error) ||
                       hibis_job_supply_table(job, "data.file", DAYS, 2, table, &error) ||
                       hibis_run(job, HIBIS_RUN, &result, &error) ||
                       (argc > 1 && hibis_result_save(result, argv[1], 0, &error));
    if (failed)
        fprintf(stderr, "%s: %s\n%s\n", error.where, error.cause, error.hint);
    else
        print_curve(result);
    hibis_result_free(result);
    hibis_job_free(job);
    return failed;
}
