#include "launch/mca.h"

#include "allocate.h"
#include "launch/environment.h"
#include "launch/launcher_flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

static const char *after_word(const char *text, const char *word) {
    size_t length = strlen(word);
    if (strncmp(text, word, length) != 0 || !strchr(BLANKS "=", text[length]))
        return NULL;
    return text + length + strspn(text + length, BLANKS "=");
}

/* A line is `NAME = VALUE` or `--mca NAME VALUE`, and the value may be in quotes. */
static char *value_in_line(const char *line, const char *parameter) {
    line += strspn(line, BLANKS);
    const char *after_flag = line[0] == '-' ? after_word(line + strspn(line, "-"), "mca") : NULL;
    const char *value = after_word(after_flag ? after_flag : line, parameter);
    if (!value)
        return NULL;
    size_t length = after_flag ? strcspn(value, BLANKS) : strlen(value);
    if (value[0] == '"' || value[0] == '\'') {
        length = (size_t)(strchrnul(value + 1, value[0]) - value) - 1;
        value++;
    }
    while (length > 0 && strchr(BLANKS, value[length - 1]))
        length--;
    return length ? checked(strndup(value, length)) : NULL;
}

/* The last line that sets the parameter holds. */
static char *value_in_file(const char *path, const char *parameter) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *value = NULL;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        char *found = value_in_line(line, parameter);
        if (found) {
            free(value);
            value = found;
        }
    }
    free(line);
    fclose(file);
    return value;
}

static void add_files(char **files, const char *more) {
    if (more)
        append(files, "%s,", more);
}

/* The site's file lies in ../etc from the launcher, wherever the PATH finds that. */
static void add_site_files(char **files, const char *launcher) {
    char *folders = copy_of(variable("PATH") && !strchr(launcher, '/') ? variable("PATH") : "");
    char *path = strchr(launcher, '/') ? realpath(launcher, NULL) : NULL;
    char *rest = NULL;
    for (char *folder = strtok_r(folders, ":", &rest); folder && !path;
         folder = strtok_r(NULL, ":", &rest)) {
        char *candidate = formatted("%s/%s", folder, launcher);
        path = realpath(candidate, NULL);
        free(candidate);
    }
    if (path) {
        *basename(path) = '\0';
        append(files, "%s../etc/openmpi-mca-params.conf,%s../etc/prte-mca-params.conf,", path,
               path);
    }
    if (!path || strcmp(path, "/usr/bin/") == 0)
        add_files(files, "/etc/openmpi/openmpi-mca-params.conf");
    free(path);
    free(folders);
}

/* Separated by commas, in the order in which they take precedence. */
static char *parameter_files(char **command) {
    char *files = copy_of("");
    const char *launcher = "mpiexec";
    for (char **word = command; word[0]; word++) {
        if (is_launcher(word[0]))
            launcher = word[0];
        if (is_flag(word[0], "tune") || is_flag(word[0], "am"))
            add_files(&files, word[1]);
    }
    add_files(&files, variable("OMPI_MCA_mca_base_envar_file_prefix"));
    add_files(&files, variable("OMPI_MCA_mca_base_param_file_prefix"));
    const char *chosen = variable("OMPI_MCA_mca_base_param_files");
    add_files(&files, chosen);
    const char *home = variable("HOME");
    if (!chosen && home)
        append(&files, "%s/.openmpi/mca-params.conf,%s/.prte/mca-params.conf,", home, home);
    if (!chosen)
        add_site_files(&files, launcher);
    return files;
}

char *mca_from_files(const char *parameter, char **command) {
    char *files = parameter_files(command);
    char *value = NULL;
    char *rest = NULL;
    for (char *path = strtok_r(files, ",", &rest); path && !value;
         path = strtok_r(NULL, ",", &rest))
        value = value_in_file(path, parameter);
    free(files);
    return value;
}
