/* Sends, receives, probes, collective calls, and persistent requests. */
#pragma once

#include "state/call_context.h"

call_handler observe_message, observe_probe, observe_matched_receive, observe_collective;
call_handler observe_message_init, observe_start, observe_request_free;
