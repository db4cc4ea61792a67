#include "symbols/mp-mercury-name.h"

#include "base/mp-number.h"

static gboolean comes_from_a_line(const MpProcedure *procedure)
{
    return procedure->kind >= MP_PROCEDURE_LAMBDA;
}

static void append_qualified(const MpProcedure *procedure, GString *out)
{
    mp_procedure_module(procedure, out);
    if (procedure->module.len > 0)
        g_string_append_c(out, '.');
    mp_append_text(out, procedure->name);
    if (!comes_from_a_line(procedure))
        mp_append_integer(out, "/", procedure->arity, "");
}

void mp_procedure_short_name(const MpProcedure *procedure, GString *out)
{
    static const char *const ROLES[] = {
        [MP_PROCEDURE_ORDINARY] = "",
        [MP_PROCEDURE_UNIFY] = " unify",
        [MP_PROCEDURE_COMPARE] = " compare",
        [MP_PROCEDURE_INDEX] = " index",
        [MP_PROCEDURE_LAMBDA] = " lambda",
        [MP_PROCEDURE_DEFORESTATION] = " deforestation",
        [MP_PROCEDURE_ACCUMULATOR] = " accumulator",
    };

    append_qualified(procedure, out);
    if (comes_from_a_line(procedure))
        mp_append_integer(out, ":", procedure->line, "");
    g_string_append(out, ROLES[procedure->kind]);
}

void mp_procedure_suffixes(const MpProcedure *procedure, GString *out)
{
    if (procedure->type_specialization.len > 0) {
        g_string_append_printf(out, " (type specialized %.*s)",
                               (int)procedure->type_specialization.len,
                               procedure->type_specialization.data);
    }
    if (procedure->specialization >= 0)
        mp_append_integer(out, " (specialized [#", procedure->specialization, "])");
    if (procedure->unused_args >= 0) {
        g_string_append(out, procedure->extra_unused ? " (minus extra" : " (minus");
        mp_append_integer(out, " unused args [#", procedure->unused_args, "])");
    }
    if (procedure->label >= 0)
        mp_append_integer(out, " label ", procedure->label, "");
}

static void append_long_role(const MpProcedure *procedure, GString *out)
{
    static const char *const ROLES[][2] = {
        [MP_PROCEDURE_ORDINARY] = { "predicate", "function" },
        [MP_PROCEDURE_UNIFY] = { "unification predicate for type" },
        [MP_PROCEDURE_COMPARE] = { "compare/3 predicate for type" },
        [MP_PROCEDURE_INDEX] = { "index/2 predicate for type" },
        [MP_PROCEDURE_LAMBDA] = { "pred goal", "func goal" },
        [MP_PROCEDURE_DEFORESTATION] = { "deforestation procedure" },
        [MP_PROCEDURE_ACCUMULATOR] = { "accumulator procedure from" },
    };
    const char *const *role = ROLES[procedure->kind];

    g_string_append(out, role[procedure->is_function && role[1] != NULL]);
    if (procedure->kind == MP_PROCEDURE_LAMBDA || procedure->kind == MP_PROCEDURE_DEFORESTATION)
        mp_append_integer(out, " (#", procedure->sequence, ") from");
}

void mp_mercury_long_name(MpText label, GString *out)
{
    MpProcedure procedure;

    if (!mp_procedure_parse(label, &procedure)) {
        mp_append_text(out, label);
        return;
    }
    g_string_append_c(out, '<');
    append_long_role(&procedure, out);
    g_string_append(out, " `");
    append_qualified(&procedure, out);
    g_string_append_c(out, '\'');
    if (comes_from_a_line(&procedure))
        mp_append_integer(out, " line ", procedure.line, "");
    else if (procedure.kind == MP_PROCEDURE_ORDINARY || procedure.kind == MP_PROCEDURE_UNIFY)
        mp_append_integer(out, " mode ", procedure.mode, "");
    mp_procedure_suffixes(&procedure, out);
    g_string_append_c(out, '>');
}
