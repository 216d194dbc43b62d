// formula.cc, written against the copy of abi.h in this folder.
#include <livegrid/abi.h>
#include <stdlib.h>
#include <string.h>

static const char* const kColumns[] = {"id", "n"};
static const LgInput kItems = {
    .table = "items", .condition = "id > 0", .columns = kColumns, .column_count = 2};
static const LgOutputColumn kFields[] = {{"id", {kLgInt64}, kLgKeyColumn},
                                         {"n", {kLgNull}, kLgValueColumn, 0, 1}};
static const LgOutput kScaled = {"scaled", kFields, 2};
static const LgDeclaration kDeclaration = {
    sizeof kDeclaration, kLgFormula, &kItems, &kScaled, 1, 1};

static int64_t factor;

static void* Create(const LgHost* host, const LgDeclaration** declaration) {
  factor = atoll(host->setting(host->self, "factor"));
  *declaration = &kDeclaration;
  return (void*)host;
}

static void Destroy(void* object) {}

static uint32_t Step(void* object, LgStep* step) {
  const LgHost* host = object;
  const LgMirror* items = step->inputs[0];
  const LgColumn* n = &items->columns[1];
  for (uint32_t i = 0; i < items->change_count; ++i) {
    const uint32_t slot = items->changes[i].slot;
    const bool gone = items->changes[i].kind == kLgRemoved;
    const LgValue row[] = {{.words = {items->columns[0].words[slot]}, .kind = kLgInt64},
                           {.words = {n->words[slot] * factor},
                            .kind = n->nulls != NULL && n->nulls[slot] ? kLgNull : kLgInt64}};
    if (!host->write(host->self, 0, gone ? kLgRemove : kLgUpsert, false, row, gone ? 1 : 2)) {
      return kLgFailed;
    }
  }
  return kLgDone;
}

static LgText TextAt(const LgColumn* column, uint32_t row) {
  const uint64_t word = column->words[row];
  if (word >> 63 == 0) return (LgText){(const char*)&column->words[row], word >> 56};
  return (LgText){column->heap + (uint32_t)word, (word >> 32) & 0x7fffffff};
}

static void Bracketed(const LgColumn* arguments, uint32_t rows, uint64_t* words, uint8_t* nulls,
                      const LgReply* reply) {
  for (uint32_t row = 0; row < rows; ++row) {
    if (nulls[row]) continue;
    const LgText text = TextAt(&arguments[0], row);
    if (text.size > 30) {
      reply->fail(reply->host, row, (LgText){"the text is too long", 20});
      continue;
    }
    char result[32] = "[";
    memcpy(result + 1, text.data, text.size);
    result[text.size + 1] = ']';
    reply->give(reply->host, row, &(LgValue){{text.size + 2}, result, kLgString});
  }
}

static void Same(const LgColumn* arguments, uint32_t rows, uint64_t* words, uint8_t* nulls,
                 const LgReply* reply) {
  memcpy(words, arguments[0].words, rows * sizeof *words);
}

static const LgType kInt64 = {kLgInt64};
static const LgType kString = {kLgString};
// The one that is tested comes second, so that a change in the size of LgScalar shows.
static const LgScalar kScalars[] = {{{"same", &kInt64, 1, {kLgInt64}}, Same},
                                    {{"bracketed", &kString, 1, {kLgString}}, Bracketed}};
static const LgProcessor kProcessor = {Create, Destroy, Step};
static const LgPlugin kPlugin = {LIVEGRID_ABI_VERSION, sizeof kPlugin, .processor = &kProcessor,
                                 .scalars = kScalars, .scalar_count = 2};

const LgPlugin* LivegridPlugin(void) { return &kPlugin; }
