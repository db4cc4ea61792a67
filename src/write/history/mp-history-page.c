/* A history as one HTML file. data/html/history.js draws it. */
#include "write/history/mp-history-writers.h"

#include "write/mp-document.h"
#include "write/pictures/mp-page-assets.h"
#include "write/pictures/mp-page-shell.h"

enum {
    DEFAULT_FUNCTIONS = 200
};

/* Takes @text, which may be NULL. It goes to @summary too, unless that is NULL. */
static void put_text(MpJson *json, const char *key, char *text, GPtrArray *summary)
{
    g_autofree char *shown = text != NULL ? mp_escaped(text, MP_ESCAPE_MIDLINE) : NULL;

    mp_json_string(json, key, shown);
    if (text != NULL && summary != NULL)
        g_ptr_array_add(summary, text);
    else
        g_free(text);
}

/* What the page needs beyond the JSON report's item of "changes". Marks its causes in @wanted. */
static void put_finding(const MpHistoryReport *report, MpJson *json, const MpFinding *finding,
                        guint8 *wanted, GPtrArray *summary)
{
    mp_json_begin_object(json, NULL);
    put_text(json, "title", mp_finding_title(report, finding), summary);
    put_text(json, "size", mp_finding_size(report, finding), NULL);
    put_text(json, "remark", mp_finding_remark(report, finding), summary);
    put_text(json, "command", mp_finding_command(report, finding), NULL);
    mp_json_integer(json, "first", finding->shift.first);
    mp_json_integer(json, "last", finding->shift.last);
    mp_json_begin_array(json, "causes");
    for (guint i = 0; i < mp_finding_count_causes(report, finding); i++) {
        wanted[mp_finding_cause(finding, i)->track] = TRUE;
        mp_json_begin_object(json, NULL);
        mp_json_integer(json, "id", mp_finding_cause(finding, i)->track);
        put_text(json, "text", mp_finding_describe_cause(report, finding, i), summary);
        mp_json_end_object(json);
    }
    mp_json_end_array(json);
    mp_json_end_object(json);
}

static void put_function(const MpHistoryReport *report, MpJson *json, guint32 track)
{
    const MpHistory *history = report->history;

    mp_json_begin_object(json, NULL);
    mp_json_integer(json, "id", track);
    put_text(json, "name", g_strdup(mp_history_name(history, track, TRUE)), NULL);
    mp_json_begin_array(json, "costs");
    for (guint i = 0; i < history->n_points; i++)
        mp_history_put_cost(report, json, NULL, history->tracks->items[track].costs[i]);
    mp_json_end_array(json);
    mp_json_end_object(json);
}

static void put_data(const MpHistoryReport *report, MpJson *json, GPtrArray *summary)
{
    const MpHistory *history = report->history;
    g_autofree guint8 *wanted = MP_NEW_ARRAY(guint8, history->tracks->count);
    g_autoptr(GPtrArray) warnings = mp_warnings_lines(history->timeline->warnings);

    mp_json_begin_object(json, NULL);
    mp_history_put_json(report, json);
    mp_json_integer(json, "decimals", report->unit.decimals);
    put_text(json, "headline", mp_history_headline(report), summary);
    put_text(json, "basis", mp_history_basis(report), summary);
    mp_json_begin_array(json, "notes");
    for (guint i = 0; i < warnings->len; i++)
        put_text(json, NULL, g_strdup_printf("Warning: %s.", (char *)warnings->pdata[i]), summary);
    mp_json_end_array(json);
    mp_json_begin_array(json, "texts");
    for (guint i = 0; i < report->findings->len; i++)
        put_finding(report, json, report->findings->pdata[i], wanted, summary);
    mp_json_end_array(json);
    mp_json_begin_array(json, "functions");
    for (guint32 track = 0; track < history->tracks->count; track++) {
        if (wanted[track] || track < (report->top > 0 ? report->top : DEFAULT_FUNCTIONS))
            put_function(report, json, track);
    }
    mp_json_end_array(json);
    mp_json_end_object(json);
}

static void write_page(const MpHistoryReport *report, MpOutput *out)
{
    g_autoptr(MpOutput) data = mp_output_new_memory();
    g_autoptr(GPtrArray) summary = g_ptr_array_new_with_free_func(g_free);
    MpJson json = { .out = data, .compact = TRUE };

    put_data(report, &json, summary);
    mp_page_shell_begin(out, "History", summary);
    mp_put_format(out, "<style>\n%s</style>\n%s", mp_history_page_style, mp_history_page_body);
    mp_page_shell_put_data(out, "history", &json);
    mp_page_shell_end(out, (const char *)mp_history_page_script);
}

const MpWriter mp_history_html_writer = { "html", ".html .htm", .write_history = write_page };
