#pragma once

#include <string_view>

#include "cli/load/record_reader.h"

namespace livegrid::cli {

// Reads the usual line of JSON Lines in place: an object with no nesting, escape or exponent, and
// no white space but spaces. It appends to the record's names and fields. False says nothing about
// whether the line is valid, and may leave some appended.
bool ReadFlatJson(std::string_view line, Record& record);

}  // namespace livegrid::cli
