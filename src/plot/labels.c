#include "plot/labels.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

char *hb_label_parameter(const char *name)
{
    static const char *const meanings[][2] = {{"sigma", "noise precision σ"},
                                              {"noise_sd", "noise sd 1/√σ"},
                                              {"delta", "prior precision δ"},
                                              {"tau", "prior scale τ"}};
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (g_str_equal(name, meanings[i][0]))
            return g_strdup(meanings[i][1]);
    return g_strdup(name);
}

char *hb_label_power(int exponent)
{
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    GString *text = g_string_new(exponent < 0 ? "10⁻" : "10");
    g_autofree char *digits = g_strdup_printf("%d", abs(exponent));
    for (const char *digit = digits; *digit; digit++)
        g_string_append(text, raised[*digit - '0']);
    return g_string_free(text, FALSE);
}

char *hb_label_number(double value, double uncertainty)
{
    if (!isfinite(value))
        return g_strdup(isnan(value) ? "–" : value < 0 ? "−∞" : "∞");
    if (value == 0)
        return g_strdup("0");
    /* Down to the uncertainty's second digit. */
    const double wanted = floor(log10(fabs(value))) - floor(log10(uncertainty)) + 2;
    const int digits = isfinite(wanted) ? (int)CLAMP(wanted, 3, 15) : 3;
    const char *sign = value < 0 ? "−" : "";
    g_autofree char *mantissa = g_strdup_printf("%.*e", digits - 1, fabs(value));
    char *mark = strchr(mantissa, 'e');
    const int exponent = (int)strtol(mark + 1, NULL, 10);
    if (exponent >= -4 && exponent < MAX(digits, 6))
        return g_strdup_printf("%s%.*f", sign, MAX(digits - 1 - exponent, 0), fabs(value));
    *mark = '\0';
    g_autofree char *power = hb_label_power(exponent);
    return g_strconcat(sign, mantissa, "×", power, NULL);
}

char *hb_label_plain(const char *typeset)
{
    g_autofree char *valid = g_utf8_make_valid(typeset, -1);
    g_autofree char *unraised = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
    GString *text = g_string_new(unraised);
    static const char *const plain[][2] = {{"×10", "e"}, {"−", "-"}, {"–", "-"}, {"∞", "inf"}};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        g_string_replace(text, plain[i][0], plain[i][1], 0);
    return g_string_free(text, FALSE);
}

void hb_label_add_count(GString *text, const char *before, size_t count, const char *noun)
{
    const gssize start = (gssize)g_string_append(text, before)->len;
    g_string_append_printf(text, "%zu", count);
    for (gssize at = (gssize)text->len - 3; at > start; at -= 3)
        g_string_insert_c(text, at, ',');
    g_string_append_printf(text, " %s%s", noun, count == 1 ? "" : "s");
}

char *hb_label_count(size_t count, const char *noun)
{
    GString *text = g_string_new(NULL);
    hb_label_add_count(text, "", count, noun);
    return g_string_free(text, FALSE);
}

char *hb_label_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        const bool barred = (g_unichar_iscntrl(c) && c != '\n') || c == 0xFFFE || c == 0xFFFF;
        g_string_append_unichar(printable, barred ? ' ' : c);
    }
    return g_string_free(printable, FALSE);
}

const char *hb_label_joint(size_t item, size_t count)
{
    return item == 0 ? "" : item + 1 < count ? "," : " and";
}

char *hb_label_duration(double seconds)
{
    return seconds < 1.5    ? g_strdup("a second or less")
           : seconds < 90   ? g_strdup_printf("about %.0f seconds", seconds)
           : seconds < 5400 ? g_strdup_printf("about %.0f minutes", seconds / 60)
                            : g_strdup_printf("about %.0f hours", seconds / 3600);
}
