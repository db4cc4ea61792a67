/* getopt_long does the parsing: GLib's parser takes neither -fjson nor gprof's -pleaf. */
#include "cli/mp-options.h"

#include "base/mp-error.h"
#include "base/mp-escape.h"
#include "base/mp-unit.h"

#include <getopt.h>
#include <unistd.h>

enum {
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 30,
};

typedef struct {
    const MpOption *option;
    gpointer target;
    GString *given;
} Entry;

typedef struct {
    gboolean help, version;
} Requests;

static const MpOption BUILT_IN[] = {
    { "help", 'h', NULL, mp_option_set, offsetof(Requests, help), "show this help" },
    { "version", 0, NULL, mp_option_set, offsetof(Requests, version), "show the version" },
    { 0 },
};

gboolean mp_option_set(gpointer field, const char *value G_GNUC_UNUSED,
                       GError **error G_GNUC_UNUSED)
{
    *(gboolean *)field = TRUE;
    return TRUE;
}

gboolean mp_option_unset(gpointer field, const char *value G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED)
{
    *(gboolean *)field = FALSE;
    return TRUE;
}

gboolean mp_option_string(gpointer field, const char *value, GError **error)
{
    *(const char **)field = value;
    return value[0] != '\0' || mp_fail(error, MP_ERROR_USAGE, "expected a value, found nothing");
}

gboolean mp_option_once(gpointer field, const char *value, GError **error)
{
    const char *first = *(const char **)field;

    if (first != NULL && strcmp(first, value) != 0)
        return mp_fail(error, MP_ERROR_USAGE,
                       "expected one, found \"%s\" and \"%s\"; run mprofc once for each", first,
                       value);
    return mp_option_string(field, value, error);
}

gboolean mp_option_positive(gpointer field, const char *value, GError **error)
{
    if (!mp_text_to_count(mp_text(value), field) || *(gint64 *)field == 0)
        return mp_fail(error, MP_ERROR_USAGE, "expected a number above 0, found \"%s\"", value);
    return TRUE;
}

gboolean mp_option_amount(gpointer field, const char *value, GError **error)
{
    return mp_amount_parse(value, field, error);
}

gboolean mp_option_append(gpointer field, const char *value, GError **error G_GNUC_UNUSED)
{
    GPtrArray **values = field;

    if (*values == NULL)
        *values = g_ptr_array_new();
    g_ptr_array_add(*values, (gpointer)value);
    return TRUE;
}

static int argument_rule(const MpOption *option)
{
    if (option->argument == NULL)
        return no_argument;
    return option->argument[0] == '[' ? optional_argument : required_argument;
}

/* @code is what getopt_long returns for the option. */
static const Entry *find_entry(const GArray *entries, int code)
{
    for (guint i = 0; i < entries->len && code != 0; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);

        if (code == entry->option->letter || code == FIRST_LONG_CODE + (int)i)
            return entry;
    }
    return NULL;
}

static gboolean has_name(const GArray *entries, const char *name)
{
    for (guint i = 0; i < entries->len; i++) {
        if (g_strcmp0(g_array_index(entries, Entry, i).option->name, name) == 0)
            return TRUE;
    }
    return FALSE;
}

static GArray *list_entries(const MpOptionGroup *groups, Requests *requests)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));

    for (const MpOptionGroup *group = groups; group->options != NULL; group++) {
        for (const MpOption *option = group->options; option->apply != NULL; option++)
            g_array_append_val(entries, ((Entry){ option, group->target, group->given }));
    }
    for (const MpOption *option = BUILT_IN; option->apply != NULL; option++) {
        if (!has_name(entries, option->name))
            g_array_append_val(entries, ((Entry){ option, requests, NULL }));
    }
    return entries;
}

static void put_option_help(MpOutput *out, const MpOption *option)
{
    g_autoptr(GString) usage = g_string_new("  ");

    if (option->letter != 0)
        g_string_append_printf(usage, "-%c%s", option->letter, option->name != NULL ? ", " : "");
    if (option->name != NULL)
        g_string_append_printf(usage, "%s--%s", option->letter != 0 ? "" : "    ", option->name);
    if (argument_rule(option) == required_argument)
        g_string_append_printf(usage, " %s", option->argument);
    else if (argument_rule(option) == optional_argument)
        g_string_append_printf(usage, "[%s%s", option->name ? "=" : "", option->argument + 1);

    if (usage->len + 2 > HELP_COLUMN) {
        mp_put_format(out, "%s\n", usage->str);
        g_string_truncate(usage, 0);
    }
    for (MpText rest = mp_text(option->help); rest.len > 0; g_string_truncate(usage, 0)) {
        mp_put_padded(out, mp_text(usage->str), -HELP_COLUMN);
        mp_put_text(out, mp_text_take_line(&rest));
        mp_put_char(out, '\n');
    }
}

static void put_help(MpOutput *out, const MpCommandLine *line, const GArray *entries)
{
    const MpOptionGroup *group = line->groups;

    mp_put(out, line->usage);
    for (guint i = 0; i < entries->len; i++) {
        const MpOption *option = g_array_index(entries, Entry, i).option;

        if (option == group->options) {
            if (group->title != NULL)
                mp_put_format(out, "\n%s:\n", group->title);
            group++;
        }
        if (option->help != NULL)
            put_option_help(out, option);
    }
    mp_put_format(out, "\n%s", line->closing);
}

static MpParseResult answer(const MpCommandLine *line, const GArray *entries, Requests requests,
                            GError **error)
{
    g_autoptr(MpOutput) out = mp_output_new_fd(STDOUT_FILENO, "standard output");

    if (requests.help)
        put_help(out, line, entries);
    else
        mp_put(out, "mprofc " PACKAGE_VERSION "\n");
    return mp_output_close(out, error) ? MP_PARSE_ANSWERED : MP_PARSE_FAILED;
}

static char *option_name(const MpOption *option, int code)
{
    return code >= FIRST_LONG_CODE ? g_strconcat("--", option->name, NULL)
                                   : g_strdup_printf("-%c", code);
}

static gboolean fail_to_parse(const MpCommandLine *line, const GArray *entries, int result,
                              const char *word, GError **error)
{
    const Entry *entry = find_entry(entries, optopt);
    g_autofree char *name = entry != NULL ? option_name(entry->option, optopt)
                            : optopt != 0 ? g_strdup_printf("-%c", optopt)
                                          : g_strndup(word, strcspn(word, "="));

    if (entry != NULL && result == ':')
        return mp_fail(error, MP_ERROR_USAGE, "%s: expected %s, found nothing", name,
                       entry->option->argument);
    if (entry != NULL)
        return mp_fail(error, MP_ERROR_USAGE, "%s takes no value", name);
    return mp_fail(error, MP_ERROR_USAGE, "unknown or ambiguous option %s; see %s --help", name,
                   line->name);
}

static gboolean apply(const Entry *entry, int code, GError **error)
{
    g_autofree char *name = option_name(entry->option, code);

    if (entry->given != NULL)
        mp_append_option(entry->given, name, optarg);
    if (entry->option->apply((char *)entry->target + entry->option->offset, optarg, error))
        return TRUE;
    g_prefix_error(error, "%s: ", name);
    return FALSE;
}

MpParseResult mp_options_parse(const MpCommandLine *line, int argc, char **argv,
                               int *out_first_operand, GError **error)
{
    Requests requests = { 0 };
    g_autoptr(GArray) entries = list_entries(line->groups, &requests);
    g_autofree struct option *longs = g_new0(struct option, entries->len + 1);
    g_autoptr(GString) letters = g_string_new(":");
    int code;

    for (guint i = 0, n_longs = 0; i < entries->len; i++) {
        const MpOption *option = g_array_index(entries, Entry, i).option;
        int rule = argument_rule(option);

        if (option->name != NULL)
            longs[n_longs++] =
                (struct option){ option->name, rule, NULL, FIRST_LONG_CODE + (int)i };
        if (option->letter != 0)
            g_string_append_printf(letters, "%c%.*s", option->letter, rule, "::");
    }

    optind = 0;
    while ((code = getopt_long(argc, argv, letters->str, longs, NULL)) != -1) {
        if (code == '?' && optopt == '?') {
            requests.help = TRUE;
        } else if (code == '?' || code == ':') {
            fail_to_parse(line, entries, code, argv[optind - 1], error);
            return MP_PARSE_FAILED;
        } else if (!apply(find_entry(entries, code), code, error)) {
            return MP_PARSE_FAILED;
        }
    }
    *out_first_operand = optind;
    return requests.help || requests.version ? answer(line, entries, requests, error)
                                             : MP_PARSE_READY;
}
