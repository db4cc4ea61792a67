#include "model/mp-warnings.h"

#include <string.h>

/* A thousand runs may each have the same thing to say. */
enum {
    MAX_WARNINGS_PER_CODE = 20
};

static void free_warning(gpointer data)
{
    MpWarning *warning = data;

    g_free(warning->code);
    g_free(warning->message);
    g_free(warning);
}

GPtrArray *mp_warnings_new(void)
{
    return g_ptr_array_new_with_free_func(free_warning);
}

void mp_warn(GPtrArray *warnings, const char *code, const char *format, ...)
{
    va_list arguments;
    guint alike = 0;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    for (guint i = 0; i < warnings->len; i++) {
        const MpWarning *known = g_ptr_array_index(warnings, i);

        if (strcmp(known->code, code) != 0)
            continue;
        if (strcmp(known->message, message) == 0 || ++alike > MAX_WARNINGS_PER_CODE)
            return;
    }

    MpWarning *warning = g_new(MpWarning, 1);
    warning->code = g_strdup(code);
    warning->message = alike < MAX_WARNINGS_PER_CODE
                           ? g_steal_pointer(&message)
                           : g_strdup_printf("more warnings of the kind \"%s\" are left out", code);
    g_ptr_array_add(warnings, warning);
}

void mp_warnings_extend(GPtrArray *warnings, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++) {
        const MpWarning *warning = g_ptr_array_index(more, i);

        mp_warn(warnings, warning->code, "%s", warning->message);
    }
}

static gboolean has_code(gconstpointer warning, gconstpointer code)
{
    return strcmp(((const MpWarning *)warning)->code, code) == 0;
}

gboolean mp_warnings_contain(const GPtrArray *warnings, const char *code)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)warnings, code, has_code, NULL);
}

GPtrArray *mp_warnings_lines(const GPtrArray *warnings)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < warnings->len; i++) {
        const MpWarning *warning = warnings->pdata[i];
        guint before = 0;
        guint count = 0;

        for (guint j = 0; j < warnings->len; j++) {
            if (has_code(warnings->pdata[j], warning->code)) {
                count++;
                before += j < i ? 1 : 0;
            }
        }
        if (count < 3)
            g_ptr_array_add(lines, g_strdup(warning->message));
        else if (before == 0)
            g_ptr_array_add(lines, g_strdup_printf("%s (and %s%u more like it)", warning->message,
                                                   count > MAX_WARNINGS_PER_CODE ? "at least " : "",
                                                   count - 1));
    }
    return lines;
}

void mp_warnings_remove(GPtrArray *warnings, const char *code)
{
    guint index;

    while (g_ptr_array_find_with_equal_func(warnings, code, has_code, &index))
        g_ptr_array_remove_index(warnings, index);
}
