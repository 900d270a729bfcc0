/* static-env VARIABLE PROGRAM...: a static program that starts another without that variable. */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    return argc < 3 || unsetenv(argv[1]) || execvp(argv[2], argv + 2);
}
