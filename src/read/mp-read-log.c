#include "read/mp-readers.h"

const MpReader mp_log_reader = { 0 };
const MpReader mp_lean_reader = { 0 };
const MpReader mp_polyml_reader = { 0 };
const MpReader mp_jittor_reader = { 0 };
const MpReader mp_cbqn_reader = { 0 };
