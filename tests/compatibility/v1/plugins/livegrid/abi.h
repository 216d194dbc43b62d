// The C interface between Livegrid and a plugin, which <livegrid/plugin.h> wraps for C++. No
// exception may cross it. A pointer that is passed in a call is valid during that call.
//
// Any change here, even an addition, raises the version. A program loads plugins of its own version
// and of every earlier one, and refuses later ones. A struct's `size` is its sizeof.
#ifndef LIVEGRID_ABI_H
#define LIVEGRID_ABI_H

// NOLINTBEGIN(modernize-*): this is C.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LIVEGRID_ABI_VERSION 1

// Values.

enum LgKind {
  kLgNull = 0,
  kLgBool = 1,
  kLgInt64 = 2,
  kLgDouble = 3,
  kLgDecimal = 4,
  kLgString = 5,
  kLgBytes = 6,
  kLgTimestamp = 7,  // Nanoseconds since 1970, UTC.
};

typedef struct LgType {
  uint8_t kind;
  uint8_t precision;  // Both are zero unless it is a decimal.
  uint8_t scale;
} LgType;

typedef struct LgText {
  const char* data;
  size_t size;
} LgText;

// A cell is one word, or for a decimal two: its digits as a 128-bit integer, low word first. Text
// of up to seven bytes lies in its word, with its size in the top byte. For longer text the top bit
// is set, bits 32-62 are the size, and the rest is an offset into `heap`. A NULL's cell is zero.
typedef struct LgColumn {
  const uint64_t* words;
  const uint8_t* nulls;  // A byte a row, 1 for NULL; null if there are none.
  const char* heap;
  LgType type;
} LgColumn;

// Livegrid converts between numeric kinds, and checks ranges and UTF-8.
typedef struct LgValue {
  uint64_t words[2];  // As in a cell. For text, the first is its size.
  const char* text;
  uint8_t kind;
  uint8_t scale;  // Of a decimal.
} LgValue;

// Functions. They are called on several threads at once, and equal arguments give equal results.

typedef struct LgReply {
  void* host;
  // `row` is 0 unless the function is a scalar one.
  void (*give)(void* host, uint32_t row, const LgValue* value);
  void (*fail)(void* host, uint32_t row, LgText cause);
} LgReply;

typedef struct LgSignature {
  const char* name;
  const LgType* parameters;  // At least one. The arguments have exactly these types.
  uint32_t parameter_count;
  LgType result;
} LgSignature;

typedef struct LgScalar {
  LgSignature signature;
  // On entry `nulls` is 1 for the rows to skip, which include those with a NULL argument. For each
  // other row do one of these: set `nulls`; call `reply`; or, if the result is neither text nor a
  // decimal, write its word.
  void (*run)(const LgColumn* arguments, uint32_t rows, uint64_t* words, uint8_t* nulls,
              const LgReply* reply);
} LgScalar;

// A state belongs to one thread at a time. A call that fails says why through `reply`.
typedef struct LgAggregate {
  LgSignature signature;
  size_t state_bytes;                     // Of an empty state, for the limit on a result's memory.
  void* (*create)(const LgReply* reply);  // Null if it fails.
  void (*destroy)(void* state);
  // Adds row `rows[i]` of the arguments, none of which is NULL, to `states[i]`.
  void (*step)(void* const* states, const LgColumn* arguments, const uint32_t* rows, uint32_t count,
               const LgReply* reply);
  // Undoes a step. If this is null, the function serves one-shot queries only.
  void (*retract)(void* const* states, const LgColumn* arguments, const uint32_t* rows,
                  uint32_t count, const LgReply* reply);
  // Gives the state as BYTES, which `merge` adds to another, perhaps in another process.
  void (*save)(const void* state, const LgReply* reply);
  void (*merge)(void* state, LgText saved, const LgReply* reply);
  void (*finish)(const void* state, const LgReply* reply);
} LgAggregate;

// What a processor reads and writes.

enum LgInputFlag {
  // Only the rows of the object's partition. A processor with such an input has an object for each
  // partition, and any other has one in all.
  kLgSplit = 1,
  kLgOnce = 2,  // Read once, before the object's first step.
};

typedef struct LgInput {
  // Either a table, with an optional condition in SQL; or else a SELECT, in which $1 is the
  // partition if the input is split. The others are null.
  const char* table;
  const char* condition;
  const char* query;
  const char* const* columns;  // By name.
  uint32_t column_count;
  uint32_t flags;
} LgInput;

enum LgRole {
  kLgValueColumn = 0,
  kLgKeyColumn = 1,
  kLgPartitionColumn = 2,  // Part of the key too. If there is none, the whole key is used.
};

typedef struct LgOutputColumn {
  const char* name;
  // For a table that does not exist yet. With kLgNull, the type of a column of a table input.
  LgType type;
  uint8_t role;
  uint32_t like_input;
  uint32_t like_column;
} LgOutputColumn;

typedef struct LgOutput {
  const char* table;
  const LgOutputColumn* columns;
  uint32_t column_count;
} LgOutput;

enum LgStyle {
  // It owns its outputs, and only upserts and removes. What it has not written by the end of its
  // first step is removed.
  kLgFormula = 1,
  // It commits transactions, which apply in order up to the first that is refused. Its object is
  // then replaced by a new one.
  kLgMutator = 2,
};

// Every object of a processor declares the same.
typedef struct LgDeclaration {
  uint32_t size;
  uint32_t style;
  const LgInput* inputs;
  const LgOutput* outputs;
  uint32_t input_count;
  uint32_t output_count;
} LgDeclaration;

// Steps.

enum LgChangeKind { kLgAdded = 0, kLgUpdated = 1, kLgRemoved = 2 };

#define LIVEGRID_NO_SLOT UINT32_MAX

// The net change of one row since the last step. A row keeps its slot for as long as it exists. A
// removed row can still be read, and its slot is not used again before the next step.
typedef struct LgChange {
  uint32_t slot;
  uint32_t before;  // Its row in LgMirror.before, unless it was added.
  uint32_t kind;
} LgChange;

// An input's rows. A call to `change` may move the columns' memory, and updates `columns` in place.
typedef struct LgMirror {
  const LgColumn* columns;  // By slot: the declared ones, then the rest of the key.
  const LgColumn* before;
  const uint32_t* key;      // Places in `columns`.
  const uint8_t* holds;     // By slot: 1 if it has a row.
  const uint64_t* hashes;   // By slot: of the key, as `find` gives it.
  const LgChange* changes;  // In an object's first step every row is added.
  uint32_t column_count;
  uint32_t key_count;
  uint32_t slots;
  uint32_t change_count;
} LgMirror;

typedef struct LgStep {
  uint32_t size;
  const LgMirror* const* inputs;  // At one commit point of each partition.
  int64_t now;                    // A timestamp that never goes back.
  uint64_t committed;             // How many of a mutator's transactions are durable.
  int64_t wake_at;                // INT64_MAX on entry. Set it to have a step by this time.
} LgStep;

enum LgProgress {
  kLgDone = 0,
  kLgMore = 1,    // Call again soon, with the same rows and no changes: the step goes on.
  kLgFailed = 2,  // After `fail`. Nothing that the step wrote is sent.
};

enum LgOperation {
  kLgAdd = 0,
  kLgUpdate = 1,
  kLgUpsert = 2,
  kLgRemove = 3,
  kLgCheck = 4,
};

enum LgLevel { kLgInfo = 0, kLgWarning = 1, kLgError = 2 };

// It outlives the object that it is given to. A call that returns false has failed the step.
typedef struct LgHost {
  uint32_t size;
  int32_t partition;  // -1 unless the object has one.
  void* self;

  // Only in `create`. Null if it is not set.
  const char* (*setting)(void* self, const char* key);
  void (*log)(void* self, uint32_t level, LgText text);
  // The number of the counter with this name, which is letters, digits and underscores.
  uint32_t (*counter)(void* self, const char* name);
  void (*count)(void* self, uint32_t counter, uint64_t amount);
  void (*fail)(void* self, LgText cause);

  // The rest only in a step.
  // Gives the slot of the row with this key or LIVEGRID_NO_SLOT, and either way the key's hash.
  // A number that the key's column cannot hold finds no row.
  bool (*find)(void* self, uint32_t input, const LgValue* key, uint32_t key_count, uint32_t* slot,
               uint64_t* hash);
  // `values` are the output's columns; for kLgRemove, only those of the key, in the same order.
  // `joined` puts the operation in the transaction of the one before.
  bool (*write)(void* self, uint32_t output, uint32_t operation, bool joined, const LgValue* values,
                uint32_t count);
  // For a mutator: updates, removes or checks a row of a table input. The transaction is refused
  // unless the row is still as the mirror has it. The mirror shows the result at once, and it is
  // not reported as a change.
  bool (*change)(void* self, uint32_t input, uint32_t slot, uint32_t operation, bool joined,
                 const uint32_t* columns, const LgValue* values, uint32_t count);
} LgHost;

// All objects in a process are used on one thread. One is made at start only for its declaration.
typedef struct LgProcessor {
  // Null after `fail`. The declaration lives as long as the object.
  void* (*create)(const LgHost* host, const LgDeclaration** declaration);
  void (*destroy)(void* object);
  uint32_t (*step)(void* object, LgStep* step);
} LgProcessor;

// The plugin.

typedef struct LgPlugin {
  uint32_t abi_version;  // First in every version.
  uint32_t size;
  const char* failure;           // If not null, why the plugin cannot be used.
  const LgProcessor* processor;  // Null if it has only functions.
  const LgScalar* scalars;
  const LgAggregate* aggregates;
  uint32_t scalar_count;
  uint32_t aggregate_count;
} LgPlugin;

// The one symbol that a plugin exports. What it returns lasts as long as the process.
__attribute__((visibility("default"))) const LgPlugin* LivegridPlugin(void);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*)

#endif  // LIVEGRID_ABI_H
