#include "write/mp-json.h"

static guint64 depth_bit(const MpJson *json)
{
    return G_GUINT64_CONSTANT(1) << json->depth;
}

static void break_line(MpJson *json, guint depth)
{
    mp_put_char(json->out, '\n');
    mp_put_repeated(json->out, ' ', (gsize)depth * 2);
}

static void begin_value(MpJson *json, const char *key, gboolean is_object)
{
    gboolean follows = (json->filled & depth_bit(json)) != 0;
    gboolean own_line = json->depth == 1 || (json->depth == 2 && is_object && key == NULL);

    if (follows)
        mp_put_char(json->out, ',');
    if (own_line && !json->compact) {
        json->broken |= depth_bit(json);
        break_line(json, json->depth);
    } else if (follows && !json->compact) {
        mp_put_char(json->out, ' ');
    }
    json->filled |= depth_bit(json);
    if (key != NULL) {
        mp_put_char(json->out, '"');
        mp_put(json->out, key);
        mp_put(json->out, json->compact ? "\":" : "\": ");
    }
}

static void open_bracket(MpJson *json, const char *key, char bracket)
{
    begin_value(json, key, bracket == '{');
    mp_put_char(json->out, bracket);
    json->depth++;
    json->filled &= ~depth_bit(json);
    json->broken &= ~depth_bit(json);
}

static void close_bracket(MpJson *json, char bracket)
{
    if ((json->broken & depth_bit(json)) != 0)
        break_line(json, json->depth - 1);
    mp_put_char(json->out, bracket);
    if (--json->depth == 0 && !json->compact)
        mp_put_char(json->out, '\n');
}

void mp_json_begin_object(MpJson *json, const char *key)
{
    open_bracket(json, key, '{');
}

void mp_json_end_object(MpJson *json)
{
    close_bracket(json, '}');
}

void mp_json_begin_array(MpJson *json, const char *key)
{
    open_bracket(json, key, '[');
}

void mp_json_end_array(MpJson *json)
{
    close_bracket(json, ']');
}

static void put_literal(MpJson *json, const char *key, MpText literal)
{
    begin_value(json, key, FALSE);
    mp_put_text(json->out, literal);
}

void mp_json_null(MpJson *json, const char *key)
{
    put_literal(json, key, mp_text("null"));
}

void mp_json_boolean(MpJson *json, const char *key, gboolean value)
{
    put_literal(json, key, mp_text(value ? "true" : "false"));
}

void mp_json_string(MpJson *json, const char *key, const char *value)
{
    put_literal(json, key, mp_text(value != NULL ? "\"" : "null"));
    if (value != NULL) {
        mp_put_escaped(json->out, value, MP_ESCAPE_JSON);
        mp_put_char(json->out, '"');
    }
}

void mp_json_integer(MpJson *json, const char *key, gint64 value)
{
    MpNumberText room;

    put_literal(json, key, value != MP_UNKNOWN ? mp_format_integer(&room, value) : mp_text("null"));
}

void mp_json_cost(MpJson *json, const char *key, MpCost cost, guint decimals)
{
    MpNumberText room;

    put_literal(json, key,
                isfinite(cost) ? mp_format_plain(&room, cost, decimals) : mp_text("null"));
}

void mp_json_strings(MpJson *json, const char *key, const GPtrArray *values)
{
    mp_json_begin_array(json, key);
    for (guint i = 0; values != NULL && i < values->len; i++)
        mp_json_string(json, NULL, values->pdata[i]);
    mp_json_end_array(json);
}

void mp_json_field(MpJson *json, const char *key, const MpReport *report, const MpBounds *bounds,
                   MpField field, MpFunctionId function)
{
    MpFieldType type = mp_fields[field].type;

    if (type == MP_TYPE_TEXT)
        mp_json_string(json, key, mp_field_text(report, field, function));
    else if (type == MP_TYPE_FLAG)
        mp_json_boolean(json, key, mp_field_number(report, bounds, field, function) != 0);
    else
        mp_json_cost(json, key, mp_field_number(report, bounds, field, function),
                     type == MP_TYPE_COST ? report->metric->unit.decimals : 0);
}

void mp_json_metric(MpJson *json, const char *key, const MpMetric *metric)
{
    mp_json_begin_object(json, key);
    mp_json_string(json, "name", metric->name);
    mp_json_string(json, "unit", metric->unit.name);
    mp_json_string(json, "kind", mp_kind_name(metric->kind));
    mp_json_end_object(json);
}

void mp_json_warnings(MpJson *json, const GPtrArray *warnings)
{
    mp_json_begin_array(json, "warnings");
    for (guint i = 0; i < warnings->len; i++) {
        const MpWarning *warning = g_ptr_array_index(warnings, i);

        mp_json_begin_object(json, NULL);
        mp_json_string(json, "code", warning->code);
        mp_json_string(json, "message", warning->message);
        mp_json_end_object(json);
    }
    mp_json_end_array(json);
}
