#include "read/java/mp-jfr-method.h"

#include "read/mp-sample.h"

/* What async-profiler gives to native code, whose class is then its library or nothing. */
#define NATIVE_DESCRIPTOR "()L;"

/* A class made at run time has its address or a hash after its name, another one in each run. */
static void drop_hidden_suffix(GString *class)
{
    for (gsize i = 0; i + 1 < class->len; i++) {
        if (strchr("+./", class->str[i]) != NULL && mp_is_digit(class->str[i + 1]))
            g_string_truncate(class, i);
    }
}

/* The recording names no files. This is where javac expects the class to be. */
static char *source_file(const GString *class)
{
    return g_strdup_printf("%.*s.java", (int)strcspn(class->str, "$"), class->str);
}

static const char *primitive_name(char code)
{
    static const char CODES[] = "BCDFIJSZ";
    static const char *const NAMES[] = { "byte", "char", "double", "float",
                                         "int",  "long", "short",  "boolean" };
    const char *found = code != '\0' ? strchr(CODES, code) : NULL;

    return found != NULL ? NAMES[found - CODES] : "?";
}

/* "(I[Ljava/lang/String;)V" gives "(int, java.lang.String[])". */
static char *parameters(MpText descriptor)
{
    GString *out = g_string_new("(");

    mp_text_take_prefix(&descriptor, "(");
    for (MpText rest = mp_text_take_field(&descriptor, ')'); rest.len > 0;) {
        guint dimensions = 0;

        while (mp_text_take_prefix(&rest, "["))
            dimensions++;
        if (out->len > 1)
            g_string_append(out, ", ");
        if (mp_text_take_prefix(&rest, "L")) {
            mp_append_text(out, mp_text_take_field(&rest, ';'));
        } else if (rest.len > 0) {
            g_string_append(out, primitive_name(rest.data[0]));
            rest = mp_text_skip(rest, 1);
        }
        while (dimensions-- > 0)
            g_string_append(out, "[]");
    }
    return g_strdelimit(g_string_free(g_string_append_c(out, ')'), FALSE), "/", '.');
}

static GString *text_of(const MpJfrChunk *chunk, MpJfrValue value, const char *field)
{
    return mp_jfr_append_string(chunk, mp_jfr_field(chunk, value, field), g_string_new(NULL));
}

MpFunctionId mp_jfr_method_intern(const MpJfrChunk *chunk, MpJfrValue method, MpProfile *profile)
{
    g_autoptr(GString) class = text_of(chunk, mp_jfr_field(chunk, method, "type"), "name");
    g_autoptr(GString) name = text_of(chunk, method, "name");
    g_autoptr(GString) descriptor = text_of(chunk, method, "descriptor");

    if (name->len == 0)
        g_string_assign(name, MP_UNKNOWN_SYMBOL);
    if (class->len == 0 || strcmp(descriptor->str, NATIVE_DESCRIPTOR) == 0)
        return mp_profile_intern(profile, &(MpFunctionKey){ .symbol = mp_text(name->str),
                                                            .object = mp_text(class->str) });
    drop_hidden_suffix(class);

    g_autofree char *file = source_file(class);
    g_autofree char *variant = parameters(mp_text(descriptor->str));
    g_autofree char *symbol = g_strconcat(g_strdelimit(class->str, "/", '.'), ".", name->str, NULL);
    return mp_profile_intern(profile,
                             &(MpFunctionKey){ mp_text(symbol), mp_text(variant), mp_text(file) });
}
