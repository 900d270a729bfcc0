/* What an info key says of the program. A key binds the program only if the library uses it. */
#pragma once

enum promise { PROMISE_NONE, PROMISE_IGNORED, PROMISE_USED };
