/* docs/settings.md, from the table of settings and the limits that the code enforces. */
#include "base/formula.h"
#include "base/hyperprior.h"
#include "config/axes.h"
#include "config/syntax.h"

static const char introduction[] =
    "# Settings\n"
    "\n"
    "<!-- Generated from src/config/settings.c and reference.c. -->\n"
    "\n"
    "A config file describes [a problem](problems.md). `hibis check FILE` validates one.\n"
    "\n"
    "## Syntax\n"
    "\n"
    "```cfg\n"
    "# Comments start with # or //, or stand between /* and */.\n"
    "domain = { points = [64, 48]; boundary = \"neumann\"; };\n"
    "prior  = { precision = \"(10 + A)^2\"; };\n"
    "data   = { file = \"levels.csv\"; coordinates = [\"east\", \"north\"]; };\n"
    "sampler.draws = 5e3;\n"
    "```\n"
    "\n"
    "- The format is libconfig's, in UTF-8, without `@include`. Dotted keys, trailing commas and\n"
    "  single words without quotes are accepted too.\n"
    "- Formulas and paths go in straight double quotes. Outside lists, strings side by side are\n"
    "  joined. The escapes are `\\\"`, `\\\\` and `\\xHH`.\n"
    "- Numbers take a decimal point; `1000` and `1e3` are the same.\n"
    "- Paths start from the config file's folder, or from `~/`.\n"
    "\n"
    "`--set key=value` changes one setting, and can be repeated:\n"
    "\n"
    "| option | effect |\n"
    "|---|---|\n"
    "| `--set sampler.method=standard` | text needs no quotes |\n"
    "| `--set 'domain.points=[64, 64]'` | a list |\n"
    "| `--set data.file=new.csv` | a path, from the working directory; replaces `data.truth` |\n"
    "| `--set prior.delta.rate=2` | changes one key of a hyperprior or kernel |\n"

    "| `--set 'data.error=[]'` | an empty list removes the setting |\n"
    "\n"
    "## All settings\n"
    "\n"
    "A range such as 1 to 100 is of whole numbers. A value marked ×3 may also be a list of up to "
    "three.\n"
    "\n"
    "| key | value | default | meaning |\n"
    "|---|---|---|---|\n";

static const char hyperpriors[] =
    "\n"
    "## Hyperpriors\n"
    "\n"
    "A positive number is a known value, which is not sampled. A distribution is written as\n"
    "`{ distribution = \"gamma\"; shape = 1; rate = 1e-4; }`. Under `parameters`, a number, a\n"
    "normal's values and the limits `lower` and `upper` can be negative too.\n"
    "\n"
    "| distribution | takes | notes |\n"
    "|---|---|---|\n";

static const char *const family_notes[HB_FAMILY_COUNT] = {
    [HB_GAMMA] = "both positive; the mean is shape / rate",
    [HB_NORMAL] = "sd positive; the sign of the value is dropped",
    [HB_EXPONENTIAL] = "lower is optional (0), and the value exceeds it by mean on average",
    [HB_LOGNORMAL] = "of the natural logarithm; sdlog positive",
    [HB_UNIFORM] = "0 ≤ lower < upper",
};

static const char formulas[] =
    "\n"
    "## Formulas\n"
    "\n"
    "A formula uses its setting's variables, `pi`, and the names under `parameters`. `A` is the\n"
    "negative Laplacian on the grid. A number is a formula too.\n"
    "\n"
    "- Arithmetic is `+ - * /`, with `^` or `**` for powers: `-A^2` is −(A²). Every product needs\n"
    "  its `*`.\n"
    "- The tests `< <= > >= == !=` give 1 or 0 and are joined by `&&` and `||`. Write\n"
    "  `0.1 < x && x < 0.25`, since tests cannot be chained. `test ? a : b` chooses.\n"
    "- `log` and `ln` are both natural, angles are in radians, `mod(a, b)` has the sign of b, and\n"
    "  `min` and `max` take any number of arguments.\n"
    "- A parameter's name has letters, digits and `_`, and cannot be that of a variable, a "
    "function,\n"
    "  a hyperparameter, `chain` or `draw`. A column's name can have dots too.\n"
    "\n"
    "The functions are ";

static const char sweeps[] =
    ".\n"
    "\n"
    "## Sweeps\n"
    "\n"
    "```cfg\n"
    "sweep = (\n"
    "    { key = \"domain.points\"; values = [32, 128, 512]; },\n"
    "    { cases = ({ name = \"exact\"; },\n"
    "               { name = \"gibbs\"; sampler = { method = \"standard\"; draws = 9000; }; }); }\n"
    ");\n"
    "```\n"
    "\n"
    "This runs [six cases](sweeps.md). An axis varies any one key, such as `prior.delta.rate`, or\n"
    "lists named cases that each lay settings over the file. Two axes cannot vary the same "
    "setting.\n"
    "\n"
    "`--set domain.points=64` pins that axis. A `--set` of something that named "
    "cases\n"
    "set is refused. `--set 'sweep=[]'` runs the file without its sweep.\n";

static void append_setting(GString *page, const hb_setting *s)
{
    g_autoptr(GRegex) filler = g_regex_new("\\b(a whole number from|one of|a) ", 0, 0, NULL);
    g_autofree char *phrase = hb_setting_describe(s),
                    *value = g_regex_replace_literal(filler, phrase, -1, 0, "", 0, NULL);
    g_string_append_printf(page, "| `%s` | %s", s->key, value);
    if (s->most > 0)
        g_string_append_printf(page, " ×%zu", s->most);
    if (s->fallback)
        g_string_append_printf(page, " | `%s` | %s |\n", s->fallback, s->meaning);
    else
        g_string_append_printf(page, " | %s | %s |\n", s->otherwise ? s->otherwise : "",
                               s->meaning);
}

/* Each set is listed once, at its first member. */
static void append_alternatives(GString *page)
{
    g_string_append(page,
                    "\nA file can hold only one setting from each line below. One from `--set` "
                    "or a sweep replaces the others.\n\n");
    const hb_setting *const end = hb_settings + hb_setting_count;
    for (const hb_setting *s = hb_settings; s < end; s++) {
        const hb_setting *other = hb_settings;
        while (other < end && !hb_settings_exclude(s, other))
            other++;
        if (other < s || other == end)
            continue;
        g_string_append_printf(page, "- `%s`", s->key);
        for (; other < end; other++)
            if (hb_settings_exclude(s, other))
                g_string_append_printf(page, ", `%s`", other->key);
        g_string_append_c(page, '\n');
    }
}

static void append_limits(GString *page)
{
    static const struct {
        const char *what;
        int most;
    } limits[] = {
        {"bytes in a config file", HB_CONFIG_BYTES},
        {"names in one group", HB_CONFIG_NAMES},
        {"brackets inside one another, outside formulas", HB_CONFIG_DEPTH},
        {"characters in a formula", HB_FORMULA_LENGTH},
        {"different keys in a file, or in an axis of a sweep", HB_MOST_KEYS},
        {"parameters", HB_MOST_PARAMETERS},
        {"nodes in a grid", HB_MOST_NODES},
        {"cases in a sweep", HB_MOST_CASES},
    };
    g_string_append(page, "\n## Limits\n\n| what | at most |\n|---|---|\n");
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        g_string_append_printf(page, "| %s | %d |\n", limits[i].what, limits[i].most);
}

char *hb_settings_reference(void)
{
    GString *page = g_string_new(introduction);
    for (size_t i = 0; i < hb_setting_count; i++)
        append_setting(page, &hb_settings[i]);
    append_alternatives(page);
    g_string_append(page, hyperpriors);
    for (hb_family f = HB_KNOWN + 1; f < HB_FAMILY_COUNT; f++)
        g_string_append_printf(page, "| `\"%s\"` | `%s`, `%s` | %s |\n", hb_families[f].name,
                               hb_families[f].a, hb_families[f].b, family_notes[f]);
    g_autofree char *functions = hb_formula_functions();
    g_string_append_printf(page, "%s%s%s", formulas, functions, sweeps);
    append_limits(page);
    return g_string_free(page, FALSE);
}
