/* REPEAT_n(F) is F(1), ..., F(n); REPEAT_0(F) is F##_NONE. */
#pragma once

#define REPEAT_0(F) F##_NONE
#define REPEAT_1(F) F(1)
#define REPEAT_2(F) REPEAT_1(F), F(2)
#define REPEAT_3(F) REPEAT_2(F), F(3)
#define REPEAT_4(F) REPEAT_3(F), F(4)
#define REPEAT_5(F) REPEAT_4(F), F(5)
#define REPEAT_6(F) REPEAT_5(F), F(6)
#define REPEAT_7(F) REPEAT_6(F), F(7)
#define REPEAT_8(F) REPEAT_7(F), F(8)
#define REPEAT_9(F) REPEAT_8(F), F(9)
#define REPEAT_10(F) REPEAT_9(F), F(10)
#define REPEAT_11(F) REPEAT_10(F), F(11)
#define REPEAT_12(F) REPEAT_11(F), F(12)
#define REPEAT_13(F) REPEAT_12(F), F(13)

/* NUMBERS_n(X) is X(000) X(001) and so on, n times: octal numbers, which can also end a name. */
#define EIGHT(X, high)                                                                             \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define NUMBERS_32(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03)
#define NUMBERS_64(X) NUMBERS_32(X) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
