/* Sends, receives and probes, and their persistent forms. */
#pragma once

#include "state/call_context.h"

call_handler observe_message, observe_probe, observe_matched_receive;
call_handler observe_message_init, observe_start, observe_request_free;
