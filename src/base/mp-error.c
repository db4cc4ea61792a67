#include "base/mp-error.h"

#include "base/mp-escape.h"

enum {
    MAX_FOUND_BYTES = 60
};

/* G_DEFINE_QUARK keeps the result in a variable, for which the loader's threads would race. */
GQuark mp_error_quark(void)
{
    return g_quark_from_static_string("mp-error");
}

gboolean mp_fail(GError **error, MpError code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(MP_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean mp_fail_at(GError **error, MpError code, MpPosition at, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (at.line > 0)
        return mp_fail(error, code, "%s:%zu: %s", at.path, at.line, message);
    return mp_fail(error, code, "%s: byte %" G_GUINT64_FORMAT ": %s", at.path, at.offset, message);
}

gboolean mp_fail_expected(GError **error, MpPosition at, const char *expected, MpText found)
{
    if (found.len == 0)
        return mp_fail_at(error, MP_ERROR_MALFORMED, at, "expected %s, found nothing", expected);

    g_autoptr(GString) shown = g_string_new(NULL);
    mp_escape(shown, (MpText){ found.data, MIN(found.len, MAX_FOUND_BYTES) }, MP_ESCAPE_TERMINAL);
    return mp_fail_at(error, MP_ERROR_MALFORMED, at, "expected %s, found \"%s%s\"", expected,
                      shown->str, found.len > MAX_FOUND_BYTES ? "..." : "");
}

gboolean mp_fail_overflow(GError **error, MpPosition at)
{
    return mp_fail_at(error, MP_ERROR_TOO_LARGE, at,
                      "expected figures that add up to at most 2^63-1, found a sum that overflows");
}

gboolean mp_fail_errno(GError **error, const char *path, const char *action, int number)
{
    return mp_fail(error, MP_ERROR_IO, "%s: cannot %s: %s", path, action, g_strerror(number));
}
