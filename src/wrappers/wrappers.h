/* Declares a wrapper for each row of the table of calls. */
#pragma once

#include "checker/observer.h"
#include "checker/refusals/refusals.h"

#define DECLARE_TYPED(name, ...) __typeof__(PMPI_##name) wrap_##name;
#define DECLARE_WORDS(name, arity, ...) int wrap_##name(PARAMETERS(arity));
CALL_TABLE(DECLARE_TYPED, DECLARE_WORDS, SKIP_ROW)

/* The body of a wrapper that observers see: its handler, its name, and all its arguments. With no
 * observer, the handler is inlined and the context folded away. */
#define HANDLE(handler, name, ...) HANDLE_EITHER(handler, handler, name, __VA_ARGS__)
#define HANDLE_EITHER(handler, when_observed, name, ...)                                           \
    explain_if_refused(CALL_##name,                                                                \
                       UNLIKELY(observer_count)                                                    \
                           ? observe_call(when_observed, CALL_CONTEXT(name, __VA_ARGS__))          \
                           : handler(CALL_CONTEXT(name, __VA_ARGS__)))

/* Behind an observer a handler is not inlined in its wrapper, and looks the roles up at run time.
 * The commonest calls are spared that, by a copy of the handler that HANDLER_FOR defines. */
#define HANDLE_OFTEN(handler, name, ...) HANDLE_EITHER(handler, handler##_##name, name, __VA_ARGS__)
#define HANDLER_FOR(handler, name)                                                                 \
    static int handler##_##name(struct call_context *call) {                                       \
        return handler(&(struct call_context){CALL_##name, call->arguments, call->caller,          \
                                              .window = call->window});                            \
    }

/* The handler of a call that only observers care for. */
INLINE int forward(struct call_context *call) {
    return pass_on(call);
}
