/* The preloaded library is inherited by containers, whose C library may be older than the build's.
 * So it asks for the first versions of the functions that glibc has moved or renamed since 2.28.
 * The build includes this before each of its files; a test holds it to the result. */
#pragma once

#ifdef __x86_64__
#define FIRST_GLIBC "GLIBC_2.2.5"
#define FIRST_DLINFO "GLIBC_2.3.3"
#define FIRST_SETNAME "GLIBC_2.12"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#define FIRST_DLINFO FIRST_GLIBC
#define FIRST_SETNAME FIRST_GLIBC
#endif

#define OLD_VERSION(name) __asm__(".symver " #name "," #name "@" FIRST_GLIBC);
#define OLD_NAME(name) __asm__(".symver __isoc23_" #name "," #name "@" FIRST_GLIBC);

OLD_VERSION(dlerror)
OLD_VERSION(dlopen)
OLD_VERSION(dlsym)
OLD_VERSION(pthread_attr_getstack)
OLD_VERSION(pthread_attr_getstacksize)
OLD_VERSION(pthread_attr_setstack)
OLD_VERSION(pthread_create)
OLD_VERSION(pthread_getattr_np)
OLD_VERSION(pthread_getspecific)
OLD_VERSION(pthread_join)
OLD_VERSION(pthread_once)
OLD_VERSION(pthread_setspecific)
OLD_VERSION(pthread_sigmask)
OLD_NAME(strtol)
OLD_NAME(strtoul)
OLD_NAME(strtoull)
__asm__(".symver dlinfo,dlinfo@" FIRST_DLINFO);
__asm__(".symver pthread_setname_np,pthread_setname_np@" FIRST_SETNAME);
