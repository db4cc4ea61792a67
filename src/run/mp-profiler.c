#include "run/mp-profiler.h"

#include <stdarg.h>

void mp_launch_add(MpLaunch *launch, const char *words)
{
    g_auto(GStrv) split = g_strsplit(words, " ", -1);

    for (char **word = split; *word != NULL; word++)
        g_ptr_array_add(launch->words, g_strdup(*word));
}

void mp_launch_add_format(MpLaunch *launch, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(launch->words, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void mp_launch_set(MpLaunch *launch, const char *variable, const char *separator,
                   const char *format, ...)
{
    const char *former = g_environ_getenv(launch->environment, variable);
    g_autoptr(GString) value = g_string_new(NULL);
    va_list arguments;

    va_start(arguments, format);
    g_string_vprintf(value, format, arguments);
    va_end(arguments);
    if (separator != NULL && former != NULL && former[0] != '\0')
        g_string_append_printf(value, "%s%s", separator, former);
    launch->environment = g_environ_setenv(launch->environment, variable, value->str, TRUE);
}
