// mutator.cc, written against the copy of abi.h in this folder.
#include <livegrid/abi.h>
#include <stdlib.h>
#include <string.h>

static const char* const kColumns[] = {"id", "amount"};
static const LgInput kRequests = {
    .table = "requests", .columns = kColumns, .column_count = 2, .flags = kLgSplit};
static const LgOutputColumn kFields[] = {{"id", {kLgInt64}, kLgPartitionColumn},
                                         {"amount", {kLgDecimal, 9, 2}}};
static const LgOutput kDone = {"done", kFields, 2};
static const LgDeclaration kDeclaration = {
    sizeof kDeclaration, kLgMutator, &kRequests, &kDone, 1, 1};

static void* Create(const LgHost* host, const LgDeclaration** declaration) {
  *declaration = &kDeclaration;
  return (void*)host;
}

static void Destroy(void* object) {}

static uint32_t Step(void* object, LgStep* step) {
  const LgHost* host = object;
  const LgMirror* requests = step->inputs[0];
  for (uint32_t i = 0; i < requests->change_count; ++i) {
    const LgChange change = requests->changes[i];
    if (change.kind == kLgRemoved) continue;
    const uint64_t* amount = &requests->columns[1].words[2 * change.slot];
    const LgValue row[] = {{.words = {requests->columns[0].words[change.slot]}, .kind = kLgInt64},
                           {.words = {amount[0], amount[1]}, .kind = kLgDecimal, .scale = 2}};
    uint32_t slot;
    uint64_t hash;
    if (!host->find(host->self, 0, row, 1, &slot, &hash) ||
        !host->change(host->self, 0, slot, kLgRemove, false, NULL, NULL, 0) ||
        !host->write(host->self, 0, kLgAdd, true, row, 2)) {
      return kLgFailed;
    }
    host->count(host->self, host->counter(host->self, "moved"), 1);
    host->log(host->self, kLgInfo, (LgText){"moved a request", 15});
  }
  return kLgDone;
}

static void* NewSum(const LgReply* reply) { return calloc(1, sizeof(uint64_t)); }

static void Add(void* const* sums, const LgColumn* n, const uint32_t* rows, uint32_t count,
                const LgReply* reply) {
  for (uint32_t i = 0; i < count; ++i) *(uint64_t*)sums[i] += n->words[rows[i]] * n->words[rows[i]];
}

static void Retract(void* const* sums, const LgColumn* n, const uint32_t* rows, uint32_t count,
                    const LgReply* reply) {
  for (uint32_t i = 0; i < count; ++i) *(uint64_t*)sums[i] -= n->words[rows[i]] * n->words[rows[i]];
}

static void Save(const void* sum, const LgReply* reply) {
  reply->give(reply->host, 0, &(LgValue){{sizeof(uint64_t)}, sum, kLgBytes});
}

static void Merge(void* sum, LgText saved, const LgReply* reply) {
  uint64_t other;
  memcpy(&other, saved.data, sizeof other);
  *(uint64_t*)sum += other;
}

static void Finish(const void* sum, const LgReply* reply) {
  reply->give(reply->host, 0, &(LgValue){{*(const uint64_t*)sum}, .kind = kLgInt64});
}

static const LgType kInt64 = {kLgInt64};
// The one that is tested comes second, so that a change in the size of LgAggregate shows.
static const LgAggregate kAggregates[] = {
    {{"squares_once", &kInt64, 1, {kLgInt64}}, 8, NewSum, free, Add, NULL, Save, Merge, Finish},
    {{"squares", &kInt64, 1, {kLgInt64}}, 8, NewSum, free, Add, Retract, Save, Merge, Finish}};
static const LgProcessor kProcessor = {Create, Destroy, Step};
static const LgPlugin kPlugin = {LIVEGRID_ABI_VERSION, sizeof kPlugin, .processor = &kProcessor,
                                 .aggregates = kAggregates, .aggregate_count = 2};

const LgPlugin* LivegridPlugin(void) { return &kPlugin; }
