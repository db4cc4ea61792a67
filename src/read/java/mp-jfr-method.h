/* The function that a method in a Java Flight Recorder file stands for. */
#pragma once
#include "model/mp-profile.h"
#include "read/java/mp-jfr-chunk.h"

/* Finds or adds it: "java.util.HashMap.get", told from its overloads by its parameters. */
MpFunctionId mp_jfr_method_intern(const MpJfrChunk *chunk, MpJfrValue method, MpProfile *profile);
