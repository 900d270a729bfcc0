#include "transport/control_message.h"

#include <stdlib.h>

enum { TRAY_CAPACITY = 64 };

struct kept_letter {
    struct letter letter;
    struct kept_letter *next;
};

void tray_put(struct tray *tray, const struct letter *letter) {
    struct kept_letter **end = &tray->first;
    int count = 0;
    for (; *end; end = &(*end)->next)
        count++;
    if (count < TRAY_CAPACITY && (*end = malloc(sizeof **end)))
        **end = (struct kept_letter){*letter, NULL};
}

bool tray_take(struct tray *tray, uint64_t number, struct letter *letter) {
    for (struct kept_letter **link = &tray->first; *link; link = &(*link)->next) {
        struct kept_letter *kept = *link;
        if (kept->letter.testimony.number > number)
            continue;
        *letter = kept->letter;
        *link = kept->next;
        free(kept);
        return true;
    }
    return false;
}

void tray_empty(struct tray *tray) {
    for (struct letter dropped; tray_take(tray, UINT64_MAX, &dropped);)
        continue;
}
