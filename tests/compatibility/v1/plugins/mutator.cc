// Moves each row of `requests` to `done`, and adds the aggregate `squares`.
#include <livegrid/plugin.h>

using namespace livegrid::sdk;

class Mover : public Mutator {
 public:
  explicit Mover(Setup& setup) : Mutator(setup) {}

 private:
  void Step() override {
    for (const auto& [before, after] : requests_.changes()) {
      if (!after) continue;
      const int64_t id = after[id_];
      const DecimalOf<9, 2> amount = after[amount_];
      Transact().Remove(requests_.Find(id)).Add(done_, id, amount);
      moved_.Add();
      Log("moved a request");
    }
  }

  Input requests_{*this, Table("requests").Split()};
  Column<int64_t> id_{requests_, "id"};
  Column<DecimalOf<9, 2>> amount_{requests_, "amount"};

  Output<int64_t, DecimalOf<9, 2>> done_{*this, "done", {PartitionKey("id"), "amount"}};
  Counter moved_{*this, "moved"};
};

struct Squares {
  void Add(int64_t n) { sum += n * n; }
  void Retract(int64_t n) { sum -= n * n; }
  void Merge(const Squares& other) { sum += other.sum; }
  int64_t Finish() const { return sum; }
  int64_t sum = 0;
};

LIVEGRID_PLUGIN(plugin) {
  plugin.Processor<Mover>();
  plugin.Aggregate<Squares>("squares");
}
