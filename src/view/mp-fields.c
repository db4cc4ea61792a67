#include "view/mp-fields.h"

#include <math.h>

const MpFieldInfo mp_fields[MP_N_FIELDS] = {
    [MP_FIELD_NAME] = { NULL, "name", MP_TYPE_TEXT },
    [MP_FIELD_SELF_PERCENT] = { "self %", "self_percent", MP_TYPE_PERCENT },
    [MP_FIELD_SELF] = { "self", "self", MP_TYPE_COST },
    [MP_FIELD_SELF_ERROR] = { "error", "self_error", MP_TYPE_COST, TRUE },
    [MP_FIELD_INCLUSIVE] = { "inclusive", "inclusive", MP_TYPE_COST },
    [MP_FIELD_INCLUSIVE_MIN] = { "at least", "inclusive_min", MP_TYPE_COST, TRUE },
    [MP_FIELD_INCLUSIVE_MAX] = { "at most", "inclusive_max", MP_TYPE_COST, TRUE },
    [MP_FIELD_CALLS] = { "calls", "calls", MP_TYPE_COUNT },
    [MP_FIELD_SELF_CALLS] = { NULL, "self_calls", MP_TYPE_COUNT },
    [MP_FIELD_SELF_PER_CALL] = { "self/call", NULL, MP_TYPE_MEAN },
    [MP_FIELD_CYCLE] = { NULL, "cycle", MP_TYPE_COUNT },
    [MP_FIELD_SYMBOL] = { NULL, "symbol", MP_TYPE_TEXT },
    [MP_FIELD_VARIANT] = { NULL, "variant", MP_TYPE_TEXT },
    [MP_FIELD_FILE] = { NULL, "file", MP_TYPE_TEXT },
    [MP_FIELD_OBJECT] = { NULL, "object", MP_TYPE_TEXT },
    [MP_FIELD_CATEGORY] = { NULL, "category", MP_TYPE_TEXT },
    [MP_FIELD_IS_ESTIMATE] = { NULL, "inclusive_is_estimate", MP_TYPE_FLAG },
    [MP_FIELD_SHORT_NAME] = { NULL, "short_name", MP_TYPE_TEXT },
    [MP_FIELD_INLINED] = { NULL, "inlined", MP_TYPE_FLAG },
};

const char *mp_field_text(const MpReport *report, MpField field, MpFunctionId id)
{
    const MpFunction *function = &report->profile->functions[id];

    return field == MP_FIELD_NAME         ? mp_report_name(report, id)
           : field == MP_FIELD_SHORT_NAME ? mp_names_short(report->names, id)
           : field == MP_FIELD_SYMBOL     ? function->symbol
           : field == MP_FIELD_VARIANT    ? function->variant
           : field == MP_FIELD_FILE       ? function->file
           : field == MP_FIELD_OBJECT     ? function->object
                                          : function->category;
}

MpCost mp_field_number(const MpReport *report, const MpBounds *bounds, MpField field,
                       MpFunctionId id)
{
    const MpAnalysis *analysis = report->analysis;
    MpCost self = (MpCost)analysis->self[id];

    switch (field) {
    case MP_FIELD_SELF_PERCENT:
        return mp_report_percent(report, self);
    case MP_FIELD_SELF_ERROR:
        return report->self_errors != NULL ? report->self_errors[id] : NAN;
    case MP_FIELD_INCLUSIVE:
        return mp_analysis_inclusive(analysis, id);
    case MP_FIELD_INCLUSIVE_MIN:
        return (MpCost)bounds->least[id];
    case MP_FIELD_INCLUSIVE_MAX:
        return (MpCost)bounds->most[id];
    case MP_FIELD_CALLS:
        return mp_known(analysis->calls[id]);
    case MP_FIELD_SELF_CALLS:
        return mp_known(analysis->self_calls[id]);
    case MP_FIELD_SELF_PER_CALL:
        return mp_all_calls(analysis, id) > 0 ? self / (MpCost)mp_all_calls(analysis, id) : NAN;
    case MP_FIELD_CYCLE:
        return analysis->cycle_of[id] != 0 ? (MpCost)analysis->cycle_of[id] : NAN;
    case MP_FIELD_IS_ESTIMATE:
        return bounds->is_estimate[id] != 0;
    case MP_FIELD_INLINED:
        return report->profile->functions[id].inlined != 0;
    default:
        return self;
    }
}
