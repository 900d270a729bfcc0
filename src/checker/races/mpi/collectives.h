/* Collective calls, and the making of communicators. Each is followed by a piggyback collective. */
#pragma once

#include "state/call_context.h"

call_handler observe_collective;
