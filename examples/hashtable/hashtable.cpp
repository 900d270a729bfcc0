// Counts words in a hash table that is spread over the ranks. Every MPI call is inside the classes
// in rma/, as in most real programs. With no argument the program is correct. Each argument
// switches on the mistake of that name, at the lines that are marked with it.
//
//   mpicxx -g hashtable.cpp -o hashtable
//   rmaguard run --checks races --wrappers rma/ -- mpiexec -n 2 ./hashtable unlocked-add no-flush
#include "rma/mcs_lock.hpp"

#include <cstdio>
#include <set>
#include <string>

struct Entry {
    char word[24];
    long count;
};

constexpr long SLOTS = 16; // on each rank

static std::set<std::string> mistakes;

static bool makes(const char *mistake) {
    return mistakes.count(mistake) > 0;
}

class Table {
  public:
    Table() : slots(SLOTS * sizeof(Entry), "slots") {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
        slots.open();
    }

    void add(const char *word) {
        if (!makes("unlocked-add"))
            mutex.lock();
        Entry entry{};
        const rma::Address slot = find(word, entry);
        std::snprintf(entry.word, sizeof entry.word, "%s", word);
        entry.count++;
        slots.put(entry, slot); // mistake: unlocked-add
        slots.flush(slot.rank);
        if (!makes("unlocked-add"))
            mutex.unlock();
    }

    // The word keeps its slot.
    void reset(const char *word) {
        mutex.lock();
        const rma::Address slot = find(word, cleared);
        cleared.count = 0;
        slots.put(cleared, slot); // mistake: no-flush
        if (!makes("no-flush"))
            slots.flush(slot.rank);
        mutex.unlock();
    }

    // For a phase in which no rank writes.
    long count(const char *word) const {
        Entry entry{};
        find(word, entry);
        return entry.count;
    }

    // Collective: each rank empties its own slots.
    void clear() {
        MPI_Barrier(MPI_COMM_WORLD);
        const int owner = makes("wrong-owner") ? 0 : rank;
        const long end = makes("past-the-end") ? SLOTS + 1 : SLOTS;
        static const Entry empty{};
        for (long index = 0; index < end; index++)
            slots.put(empty, at(owner, index)); // mistake: wrong-owner past-the-end
    }

    void close() const {
        slots.close();
    }

  private:
    static rma::Address at(int owner, long index) {
        return {owner, index * static_cast<MPI_Aint>(sizeof(Entry))};
    }

    // The word's slot, or the free one where it belongs, by linear probing.
    rma::Address find(const std::string &word, Entry &entry) const {
        const size_t hash = std::hash<std::string>()(word);
        const int owner = static_cast<int>(hash % static_cast<size_t>(ranks));
        for (size_t probe = 0; probe < SLOTS; probe++) {
            const rma::Address slot = at(owner, static_cast<long>((hash / 64 + probe) % SLOTS));
            slots.get(entry, slot); // mistake: late-lookup
            slots.flush(owner);
            if (entry.word[0] == '\0' || word == entry.word)
                return slot;
        }
        throw std::runtime_error("the table is full");
    }

    rma::Window slots;
    rma::McsLock mutex;
    Entry cleared{};
    int rank = 0;
    int ranks = 0;
};

static void count_words(Table &table, int rank) {
    for (const char *word : {"put", "get", "put", "flush"})
        table.add(word);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        table.reset("flush");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        std::printf("put %ld, flush %ld\n", table.count("put"), table.count("flush"));
}

int main(int argc, char **argv) try {
    MPI_Init(&argc, &argv);
    mistakes.insert(argv + 1, argv + argc);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    {
        Table table;
        count_words(table, rank);
        try {
            table.clear();
        } catch (const std::runtime_error &error) {
            std::fprintf(stderr, "cannot clear the table: %s\n", error.what());
        }
        table.close();
        if (makes("late-lookup"))
            table.count("put");
    }
    MPI_Finalize();
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Finalize();
    return 1;
}
